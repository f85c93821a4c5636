#include "knowledge/releases.hpp"

#include "knowledge/cuda.hpp"
#include "knowledge/table.hpp"
#include "util/lists.hpp"

namespace whygpu {
namespace {

/// A row covers the minor versions from `first` to `last`.
void add_series(std::vector<FrameworkRelease>& releases, const Row& row, FrameworkRelease release) {
    release.oldest_python = row.version("python_from");
    release.newest_python = row.version("python_to");
    release.python2 = row.text("python2") == "yes";
    const Version first = row.version("first");
    for (int minor = first.minor; minor <= row.version("last").minor; ++minor) {
        release.version = Version::of(first.major, minor);
        releases.push_back(release);
    }
}

std::vector<FrameworkRelease> read_releases() {
    const auto tables = read_tables("releases.toml");
    std::vector<FrameworkRelease> releases;
    for (const Row& row : tables.at("tensorflow")) {
        const CudaRelease* cuda = find_cuda_release(row.version("cuda"));
        add_series(releases, row,
                   {.framework = "tensorflow",
                    .cuda = row.version("cuda"),
                    .cudnn = row.version("cudnn"),
                    .lowest_capability = row.version("lowest"),
                    .highest_capability = cuda != nullptr ? cuda->highest_capability : Version{}});
    }
    for (const Row& row : tables.at("torch")) {
        for (const Row& variant : tables.at("torch_variants")) {
            const std::string name = variant.text("name");
            if (!contains(words(row.text("variants")), name)) continue;
            add_series(releases, row,
                       {.framework = "torch",
                        .cuda = variant.version("cuda"),
                        .lowest_capability = variant.version("lowest"),
                        .highest_capability = variant.version("highest"),
                        .index = name == row.text("pypi") ? "" : pytorch_index(name)});
        }
    }
    return releases;
}

}  // namespace

bool FrameworkRelease::supports_python(const Version& python) const {
    return python.major == 2 ? python2 : python.series() >= oldest_python && python.series() <= newest_python;
}

bool FrameworkRelease::serves(const Version& capability) const {
    return capability >= lowest_capability && capability.major <= highest_capability.major;
}

const std::vector<FrameworkRelease>& framework_releases() {
    static const auto releases = read_releases();
    return releases;
}

const FrameworkRelease* find_release(std::string_view framework, const Version& version) {
    return first_where(framework_releases(), [&, series = version.series()](const FrameworkRelease& release) {
        return release.framework == framework && release.version == series;
    });
}

std::string pytorch_index(std::string_view variant) {
    return "https://download.pytorch.org/whl/" + std::string(variant);
}

}  // namespace whygpu
