#pragma once

#include "diagnose/context/package_context.hpp"

namespace whygpu {

/// A Python package as a workload.
class PackageWorkload final : public Workload {
public:
    PackageWorkload(const CheckContext& context, const GpuPackage& package, const PackageLoad& load,
                    const PackageInventory& inventory);
    PackageWorkload(const PackageWorkload&) = delete;
    PackageWorkload& operator=(const PackageWorkload&) = delete;

    const PackageContext& context() const { return context_; }

    Fix reinstall() const override;
    Strings requirement() const override;
    std::vector<Fix> provide_libraries(const Strings& names) const override;
    std::vector<Fix> build_for_this_glibc() const override;
    std::vector<Fix> build_for_this_machine() const override;

private:
    std::vector<Fix> restore_damaged(const Strings& names) const;

    PackageContext context_;  ///< Refers to this object.
};

}  // namespace whygpu
