#pragma once

#include "diagnose/context/context.hpp"

namespace whygpu {

/// A program as a workload. It belongs to no environment, so its fixes are only for pasting.
class ProgramWorkload final : public Workload {
public:
    ProgramWorkload(const CheckContext& context, std::optional<Version> built_for);
    ProgramWorkload(const ProgramWorkload&) = delete;
    ProgramWorkload& operator=(const ProgramWorkload&) = delete;

    const WorkloadContext& context() const { return context_; }

    Fix reinstall() const override;
    std::vector<Fix> provide_libraries(const Strings& names) const override;
    std::vector<Fix> build_for_this_glibc() const override { return {reinstall()}; }
    std::vector<Fix> build_for_this_machine() const override;

private:
    WorkloadContext context_;  ///< Refers to this object.
};

}  // namespace whygpu
