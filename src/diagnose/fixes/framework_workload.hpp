#pragma once

#include "diagnose/context/context.hpp"

namespace whygpu {

/// An installed framework as a workload. Its fixes use the tables of releases and its package manager.
class FrameworkWorkload final : public Workload {
public:
    FrameworkWorkload(const CheckContext& context, const Framework& framework);
    FrameworkWorkload(const FrameworkWorkload&) = delete;
    FrameworkWorkload& operator=(const FrameworkWorkload&) = delete;

    const FrameworkContext& context() const { return context_; }

    Fix reinstall() const override;
    Strings requirement() const override;
    std::vector<Fix> provide_libraries(const Strings& names) const override;
    std::vector<Fix> older_cudnn(const Library& current) const override;
    std::vector<Fix> older_mkl() const override;
    std::vector<Fix> build_for_this_glibc() const override;
    std::vector<Fix> build_for_this_machine() const override;
    std::vector<Fix> build_for_newer_gpu(const Version& capability) const override;
    Messages missing_library_hints() const override;

private:
    FrameworkContext context_;  ///< Refers to this object.
};

}  // namespace whygpu
