#pragma once

#include "diagnosis/diagnosis.hpp"

namespace whygpu {

/// Tries a launch's fixes out, on top of steps that are taken as done.
class Appraiser {
public:
    /// `before` is the diagnosis once `done` is done.
    Appraiser(Machine& machine, const Inquiry& inquiry, const Diagnosis& before, Steps done = {})
        : machine_(machine), inquiry_(inquiry), before_(before), done_(std::move(done)) {}

    /// Gives each fix that whygpu could carry out its basis. Those that the simulation shows to fail go,
    /// unless there is no other; one that only uncovers the next fault is extended to mend that too.
    void appraise(const Case& it, Finding& finding) const;

private:
    std::optional<Basis> simulate(const Case& it, const Finding& finding, Fix& fix) const;

    Machine& machine_;
    const Inquiry& inquiry_;
    const Diagnosis& before_;
    Steps done_;
};

/// Appraises every fix of a diagnosis, so that `check` shows the one that `fix` would choose.
void appraise_fixes(Machine& machine, const Inquiry& inquiry, Diagnosis& diagnosis);

/// Whether one finding is no news after another: of the same kind, no graver, and about no other library.
bool covers(const Finding& known, const Finding& other);

}  // namespace whygpu
