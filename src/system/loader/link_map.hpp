#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "system/loader/search.hpp"
#include "system/snapshot/launch.hpp"

namespace whygpu {

/// An index into a process's loaded objects.
using ObjectId = std::size_t;

struct OpenFlags {
    bool global = false;  ///< RTLD_GLOBAL
    bool lazy = false;    ///< RTLD_LAZY, in place of RTLD_NOW
    /// Keeps what loaded even if the call fails, to find the errors that would follow once the first is
    /// fixed.
    bool continue_on_error = false;
    /// Leaves out of the result how the libraries that were already loaded found their own. That is much
    /// quicker.
    bool only_new = false;
};

/// The outcome of one dlopen. The real loader stops at the first failure; this has them all.
struct DlopenResult {
    std::optional<ObjectId> root;
    std::vector<ObjectId> scope;          ///< The root and all that it needs, in look-up order.
    std::vector<Resolution> resolutions;  ///< Of every name in the scope, and of those that failed.
    std::vector<LoadFailure> failures;

    bool ok() const { return failures.empty(); }
};

struct LoadedObject {
    std::string path;  ///< As opened: $ORIGIN is its directory, not that of the real file.
    std::string real;
    const ElfSummary* elf;
    std::uint64_t identity;
    Resolution resolution;
    std::optional<ObjectId> loader;  ///< Whose RPATH it inherits. What dlopen opens has none.
    SearchPath run_path;
    std::vector<std::optional<ObjectId>> dependencies;  ///< In step with `elf->needed`.
};

/// Simulates glibc's dynamic loader on a FileView. Nothing is run.
class LinkMap {
public:
    static constexpr ObjectId program = 0;

    /// Starts the program, which must be a valid ELF file. The driver's libraries in `assumed` load without a
    /// file.
    LinkMap(FileView& files, const Host& host, const ProcessSpec& launch, const std::string& executable,
            Strings assumed = {});

    const DlopenResult& startup() const { return startup_; }
    const Glibc& glibc() const { return searcher_.glibc(); }
    const LoadedObject& object(ObjectId id) const { return objects_[id]; }
    std::size_t object_count() const { return objects_.size(); }

    DlopenResult open(const std::string& name, ObjectId caller, OpenFlags flags = {});

    /// Where an object would find a library, without loading it.
    Resolution locate(const std::string& name, ObjectId caller = program) const {
        return search(name, caller);
    }

    /// The object that a request for this name would get without a search.
    std::optional<ObjectId> loaded_as(const std::string& name) const;

private:
    ObjectId add_object(Resolution resolution, std::optional<ObjectId> loader);
    Resolution search(const std::string& name, ObjectId requester) const;
    void prefer_mapped_file(Resolution& resolution) const;
    std::optional<ObjectId> request(const std::string& name, ObjectId requester, bool inherits,
                                    DlopenResult& result);
    void load_dependencies(ObjectId first_new, bool only_new, DlopenResult& result);
    void check_versions(ObjectId id, DlopenResult& result) const;
    VersionOwners version_owners(const LoadedObject& object) const;
    void check_symbols(ObjectId first_new, bool lazy, DlopenResult& result) const;
    void finish(ObjectId first_new, OpenFlags flags, DlopenResult& result);

    FileView& files_;
    Searcher searcher_;
    SearchPath library_path_;
    SearchPath default_path_;
    Strings mapped_;
    Strings assumed_;
    std::vector<LoadedObject> objects_;
    std::vector<ObjectId> global_scope_;  ///< In look-up order.
    std::unordered_map<std::string, ObjectId>
        names_;  ///< Each object's SONAME and path, and what it was asked for as.
    DlopenResult startup_;
};

}  // namespace whygpu
