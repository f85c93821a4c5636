#pragma once

#include <memory>

#include "cli/options.hpp"
#include "diagnosis/diagnosis.hpp"
#include "report/page.hpp"

namespace whygpu::cli {

/// Fails when the user named a Python that cannot be examined. For the default one that is only a finding.
Result<std::unique_ptr<Session>> open_target(const Target& target, const ProbeOptions& options);

Style style_for(const Options& options);
Exit exit_for(const Findings& findings);

/// The report of `check`, as text or JSON.
Outcome report(const Diagnosis& diagnosis, const Messages& remarks, const Options& options);

}  // namespace whygpu::cli
