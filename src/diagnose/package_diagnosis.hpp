#pragma once

#include <vector>

#include "diagnose/diagnosis.hpp"
#include "diagnose/workloads/import_faults.hpp"
#include "system/snapshot/failed_read.hpp"

namespace whygpu {

/// Checks every GPU package of one environment, and what they and its frameworks depend on.
class PackageDiagnosis {
public:
    PackageDiagnosis(Machine& machine, const ProcessSpec& launch, const Environment& environment,
                     const std::vector<Framework>& frameworks, const CheckOptions& check_options);

    /// All of them, unless the user asked about one package.
    std::vector<Framework> frameworks_to_check() const;
    /// Whether the user has installed a package, other than a framework, that has GPU code.
    bool has_gpu_code() const;

    /// `cases` holds the results for those frameworks. Adds a result for each other package.
    void add_to(std::vector<WorkloadResult>& cases);

private:
    WorkloadResult machine_result() const;
    WorkloadResult result_without_packages() const;
    WorkloadResult check_package(const GpuPackage& it, const std::vector<WorkloadResult>& cases,
                                 const WorkloadResult& first, PackageLoader& loader);
    void check_all(std::vector<WorkloadResult>& cases);
    void report_faults(const std::vector<ImportFault>& faults, std::vector<WorkloadResult>& cases);
    void report_fault(const std::vector<const ImportFault*>& faults, Severity severity,
                      WorkloadResult& result);
    void report_gap(std::vector<WorkloadResult>& cases) const;

    Machine& machine_;
    const ProcessSpec& launch_;
    const Environment& environment_;
    const std::vector<Framework>& frameworks_;
    const CheckOptions& check_options_;
    FailedReads failed_;
    PackageInventory inventory_;
    const PythonPackage* asked_ = nullptr;
    std::vector<GpuPackage> packages_;
    Strings failed_reads_;
};

}  // namespace whygpu
