#include "diagnose/workloads/plugins.hpp"

#include <algorithm>
#include <set>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"

namespace whygpu {
namespace {

constexpr std::size_t max_preloads = 32;

/// Opens a file, and before it whatever the provider has of the libraries that it lacks.
std::vector<LoadFailure> open_with_preloads(LinkMap& process, const std::string& file, bool is_preload,
                                            const LibraryProvider& provider, Strings& tried,
                                            Strings& preloads) {
    while (true) {
        std::vector<LoadFailure> failures =
            process.open(file, LinkMap::program, {.global = is_preload, .lazy = is_preload, .only_new = true})
                .failures;
        bool has_more = false;
        for (const LoadFailure& failure : failures) {
            for (const std::string& found : provider(failure)) {
                if (found == file || contains(tried, found) || tried.size() == max_preloads) continue;
                tried.push_back(found);
                // A library that was tried only for its symbols is no fault if it does not load.
                const bool loads =
                    open_with_preloads(process, found, true, provider, tried, preloads).empty();
                if (loads || failure.kind == LoadFailure::Kind::missing) preloads.push_back(found);
                has_more = true;
            }
        }
        if (!has_more) return failures;
    }
}

/// False for NVIDIA's libraries and the frameworks', whose code is checked with them.
bool is_own_library(const LoadedObject& object) {
    const std::string name = path::name(object.path);
    const auto starts_name = [&](const std::string& it) { return name.starts_with(it); };
    const auto is_of = [&](const FrameworkInfo& it) {
        return std::ranges::any_of(it.linked_as, starts_name);
    };
    return !is_cuda_library(name) && std::ranges::none_of(all_frameworks(), is_of);
}

}  // namespace

PluginAttempt try_plugin(LinkMap& process, FileView& files, const Hardware& hardware, const std::string& file,
                         const LibraryProvider& provider) {
    PluginAttempt attempt{file};
    Strings tried;
    attempt.failures = open_with_preloads(process, file, false, provider, tried, attempt.preloads);
    attempt.cuda = cuda_of_file(files, file, hardware);
    if (!attempt.loads()) return attempt;

    // The kernels may be in a library that it links, as llama.cpp's are.
    attempt.kernels = file;
    for (ObjectId id = process.loaded_as(file).value_or(process.object_count());
         id < process.object_count() && !attempt.code; ++id) {
        const std::string& loaded = process.object(id).real;
        if (loaded != files.real(file) && !is_own_library(process.object(id))) continue;
        attempt.code = assess_code(files, loaded, hardware);
        if (attempt.code) attempt.kernels = loaded;
    }
    if (!attempt.cuda && attempt.kernels != file)
        attempt.cuda = cuda_of_file(files, attempt.kernels, hardware);
    attempt.suits_driver = !attempt.cuda || hardware.may_run(*attempt.cuda);
    return attempt;
}

Strings entry_points(FileView& files, const Strings& plugins) {
    std::set<std::string> linked;
    for (const std::string& file : plugins) {
        const Strings& needed = files.elf(file).or_empty().needed;
        linked.insert(needed.begin(), needed.end());
    }
    Strings sorted = plugins;
    std::erase_if(sorted, [&](const std::string& it) {
        return linked.contains(path::name(it)) || linked.contains(files.elf(it).or_empty().soname) ||
               has_text(it, ".libs/");
    });
    std::ranges::stable_sort(sorted, std::greater(), [&](const std::string& it) {
        const Node* node = files.resolve(it).node;
        return node != nullptr ? node->size : 0;
    });
    return sorted;
}

void record_attempt(LoadSimulator& loader, const PluginAttempt& attempt, Stage stage) {
    for (const std::string& file : attempt.preloads)
        loader.open(file, LinkMap::program, stage, {.global = true, .lazy = true, .only_new = true});
    loader.open(attempt.file, LinkMap::program, stage, {.only_new = true});
    if (attempt.code) loader.set_kernels(attempt.kernels, attempt.code->scan);
}

}  // namespace whygpu
