#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/util/text.hpp"
#include "base/util/version.hpp"

namespace whygpu {

/// A package that is compiled against PyTorch, as the table `extensions` knows it.
struct ExtensionKind {
    enum class Supply {
        variants,  ///< PyTorch's index has a wheel for each CUDA.
        wheel,
        source,
        ended,  ///< No release goes with a newer PyTorch.
    };

    std::string name;  ///< As pip knows it.
    Strings modules;   ///< Under site-packages, without endings. The first that exists counts.
    Supply supply = Supply::source;
    std::string repository;         ///< Where PyPI does not have its source.
    std::string force_build;        ///< The setting without which its installer would fetch a build.
    std::optional<Version> lowest;  ///< The compute capability below which it cannot be built.
    std::string cuda_function;      ///< Returns the CUDA that it was built with, and is asked at import.
    std::string cuda_test;          ///< The script that asks.
    std::string minor_test;         ///< What that script says, in releases that compare minor versions too.
};

const std::vector<ExtensionKind>& extension_kinds();
/// By the name of its package. Null if there is no such row.
const ExtensionKind* extension_kind(const std::string& name);

}  // namespace whygpu
