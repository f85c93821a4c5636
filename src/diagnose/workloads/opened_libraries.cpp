#include "diagnose/workloads/opened_libraries.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/workloads/gpu_files.hpp"

namespace whygpu {

Strings libraries_opened_by(const Module& module, const PythonPackage& package, const std::string& main_file,
                            ImportGraph& imports) {
    Strings opened;
    for (const ImportStatement& call : module.imports) {
        const auto is_installed = [&](const std::string& it) { return imports.is_installed(it); };
        if (call.kind != ImportStatement::Kind::library || !std::ranges::all_of(call.only_with, is_installed))
            continue;
        if (call.names.empty() && !module.loads_libraries) continue;
        const Strings candidates =
            filter(transform(package.native_files, &NativeFile::path), [&](const std::string& it) {
                if (call.names.empty()) return !is_extension_module(it) && !has_text(it, ".libs/");
                return contains(call.names, std::string(before(path::name(it), ".")) + ".so");
            });
        if (call.names.empty() && contains(candidates, main_file)) {
            opened.push_back(main_file);
        } else if (candidates.size() == 1) {
            opened.push_back(candidates.front());
        }
    }
    return opened;
}

bool kills_on_load(FileView& files, const std::string& file) {
    // The loader refuses a file that is too short for its program headers.
    constexpr std::uint64_t headers_size = 1024;
    const Node* node = files.resolve(file).node;
    return node != nullptr && node->size >= headers_size &&
           files.elf(file).or_empty().defect == ElfSummary::Defect::truncated;
}

}  // namespace whygpu
