// This file works out what glibc's dynamic loader would do, without running anything. A LinkMap is the list
// of objects that a process has loaded. It starts with the program and its preloads, and grows with each
// dlopen.
//
// A name that is already loaded, by SONAME, path or inode, is not searched for again. Otherwise the search
// order is: the RPATH of the requesting object and of each object that led to it, unless the requester has a
// RUNPATH; LD_LIBRARY_PATH; the requester's RUNPATH; ld.so.cache; and the default directories. Dependencies
// are loaded breadth first. Then the required symbol versions are checked, and lastly each new object's
// symbols are looked up in the global scope and in its own. A dlopen that fails unloads what it added.
//
// The real loader stops at its first error. This one collects them all, so that one run shows every missing
// library. tests/system/loader compares the two on random layouts.

#include "system/loader/link_map.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "system/snapshot/driver_symbols.hpp"

namespace whygpu {
namespace {

using Kind = LoadFailure::Kind;

Strings entries_of(const std::string& search_path, std::string_view separators) {
    return search_path.empty() ? Strings() : split(search_path, separators);
}

Strings preloads(FileView& files, const ProcessSpec& launch) {
    Strings names = words(launch.variable_or_empty("LD_PRELOAD"), " :");
    for (const std::string& line : files.lines("/etc/ld.so.preload").or_empty()) {
        append(names, words(before(line, "#"), " \t:"));
    }
    return names;
}

}  // namespace

LinkMap::LinkMap(FileView& files, const Host& host, const ProcessSpec& launch, const std::string& executable,
                 Strings assumed)
    : files_(files),
      searcher_(files, Glibc::read(files, *files.elf(executable), host), launch.directory),
      mapped_(launch.mapped),
      assumed_(std::move(assumed)) {
    // The kernel tells the program its real path, so its $ORIGIN does follow links.
    const std::string real = files.real(executable);
    library_path_ = searcher_.prepare(Via::ld_library_path, real,
                                      entries_of(launch.variable_or_empty("LD_LIBRARY_PATH"), ":;"));
    default_path_ = searcher_.prepare(Via::default_directory, {}, glibc().default_directories);
    startup_.root = add_object({.name = real, .path = real, .via = Via::full_path}, std::nullopt);
    startup_.scope = {program};

    DlopenResult ignored;  // The loader only warns about a preload that it cannot find.
    if (const std::string& loader = object(program).elf->interpreter; !loader.empty()) {
        request(loader, program, false, ignored);
    }
    for (const std::string& name : preloads(files, launch)) {
        if (const auto id = request(name, program, true, ignored)) {
            objects_[*id].resolution.via = Via::preload;
            startup_.resolutions.push_back(objects_[*id].resolution);
            add_once(startup_.scope, *id);
        }
    }
    finish(program, {.global = true, .lazy = true, .continue_on_error = true}, startup_);
}

DlopenResult LinkMap::open(const std::string& name, ObjectId caller, OpenFlags flags) {
    const ObjectId first_new = objects_.size();
    DlopenResult result;
    result.root = request(name, caller, false, result);
    if (result.root) {
        result.scope = {*result.root};
        finish(first_new, flags, result);
    }
    return result;
}

void LinkMap::finish(ObjectId first_new, OpenFlags flags, DlopenResult& result) {
    load_dependencies(first_new, flags.only_new, result);
    for (ObjectId id = first_new; id < objects_.size(); ++id) check_versions(id, result);
    if (result.ok()) check_symbols(first_new, flags.lazy, result);

    if (result.ok() || flags.continue_on_error) {
        if (!flags.global) return;
        for (const ObjectId id : result.scope) add_once(global_scope_, id);
    } else {
        objects_.resize(first_new);
        std::erase_if(names_, [&](const auto& name) { return name.second >= first_new; });
        result.root.reset();
        result.scope.clear();
    }
}

std::optional<ObjectId> LinkMap::loaded_as(const std::string& name) const {
    const auto found = names_.find(name);
    return found != names_.end() ? std::optional(found->second) : std::nullopt;
}

ObjectId LinkMap::add_object(Resolution resolution, std::optional<ObjectId> loader) {
    const std::string path = resolution.path;
    const Resolved file = files_.resolve(path);
    const ElfSummary& elf = *files_.elf(path);
    for (const std::string& name : {resolution.name, path, elf.soname}) {
        if (!name.empty()) names_.emplace(name, objects_.size());
    }
    // An object with a RUNPATH has its RPATH ignored.
    SearchPath run_path = elf.has_runpath
                              ? searcher_.prepare(Via::runpath, path, entries_of(elf.runpath, ":"))
                              : searcher_.prepare(Via::rpath, path, entries_of(elf.rpath, ":"));
    objects_.push_back(
        {path, file.real, &elf, file.node->identity, std::move(resolution), loader, std::move(run_path)});
    return objects_.size() - 1;
}

Resolution LinkMap::search(const std::string& name, ObjectId requester) const {
    const LoadedObject& requesting = objects_[requester];
    Resolution found{.name = name, .needed_by = requesting.path};
    if (has_text(name, "/")) {
        const std::string file = searcher_.expand(name, requesting.path);
        searcher_.try_file(found, {Via::full_path, {}, path::parent(file), {}}, file);
        return found;
    }

    // A RUNPATH on the object that asks turns off every inherited RPATH, the program's too.
    if (!requesting.elf->has_runpath) {
        std::vector<ObjectId> ancestors;
        for (std::optional<ObjectId> id = requester; id; id = objects_[*id].loader) ancestors.push_back(*id);
        add_once(ancestors, program);
        for (const ObjectId id : ancestors) {
            if (!objects_[id].elf->has_runpath && searcher_.try_path(found, objects_[id].run_path))
                return found;
        }
    }
    if (searcher_.try_path(found, library_path_)) return found;
    if (requesting.elf->has_runpath && searcher_.try_path(found, requesting.run_path)) return found;
    if (searcher_.try_cache(found, !requesting.elf->no_default_directories)) return found;
    if (!requesting.elf->no_default_directories) searcher_.try_path(found, default_path_);
    return found;
}

void LinkMap::prefer_mapped_file(Resolution& resolution) const {
    if (mapped_.empty() || has_text(resolution.name, "/")) return;
    if (!resolution.path.empty() && contains(mapped_, files_.real(resolution.path))) return;
    const std::string_view stem = before(resolution.name, ".so");
    const std::string* mapped = find_if(mapped_, [&](const std::string& file) {
        if (!path::name(file).starts_with(stem)) return false;
        const auto& elf = files_.elf(file);
        return elf.present() && elf->soname == resolution.name;
    });
    if (mapped != nullptr) resolution = {resolution.name, resolution.needed_by, *mapped, Via::mapped};
}

std::optional<ObjectId> LinkMap::request(const std::string& name, ObjectId requester, bool inherits,
                                         DlopenResult& result) {
    const auto report = [&](Resolution resolution) {
        if (!contains(result.resolutions, name, &Resolution::name))
            result.resolutions.push_back(std::move(resolution));
    };
    const auto loaded = loaded_as(name);
    if (loaded && objects_[*loaded].resolution.name == name && contains(result.scope, *loaded)) return loaded;

    const std::string requesting = objects_[requester].path;
    if (contains(assumed_, name)) {
        report({name, requesting, {}, Via::assumed});
        return std::nullopt;
    }
    if (loaded && contains(result.resolutions, name, &Resolution::name)) return loaded;
    if (loaded) {
        Resolution earlier = objects_[*loaded].resolution;
        if (path::name(earlier.name) != path::name(name) && earlier.via != Via::preload) {
            earlier = {name, requesting, earlier.path, Via::loaded};
        }
        earlier.name = name;
        report(std::move(earlier));
        return loaded;
    }

    Resolution found = search(name, requester);
    prefer_mapped_file(found);
    report(found);
    const auto fail = [&](Kind kind) {
        if (!contains(result.failures, name, &LoadFailure::name)) {
            result.failures.push_back({.kind = kind,
                                       .name = name,
                                       .path = found.path,
                                       .needed_by = requesting,
                                       .reason = found.unknown});
        }
        return std::nullopt;
    };
    if (found.path.empty()) return fail(found.unknown.empty() ? Kind::missing : Kind::unknown);

    // The same file under a second name is still one library.
    const Resolved file = files_.resolve(found.path);
    for (ObjectId id = program + 1; id < objects_.size(); ++id) {
        const LoadedObject& known = objects_[id];
        if (known.real == file.real || (known.identity != 0 && known.identity == file.node->identity)) {
            names_.emplace(name, id);
            return id;
        }
    }
    const ElfSummary& elf = *files_.elf(found.path);
    if (elf.defect != ElfSummary::Defect::none || elf.executable) return fail(Kind::bad_file);
    return add_object(std::move(found), inherits ? std::optional(requester) : std::nullopt);
}

// Breadth first, as the loader does: the order decides whose search path finds a shared dependency.
void LinkMap::load_dependencies(ObjectId first_new, bool only_new, DlopenResult& result) {
    for (std::size_t next = 0; next < result.scope.size(); ++next) {
        const ObjectId id = result.scope[next];
        const Strings& needed = objects_[id].elf->needed;
        for (std::size_t i = 0; i < needed.size(); ++i) {
            const bool is_settled = id < first_new && i < objects_[id].dependencies.size();
            if (is_settled && !objects_[id].dependencies[i]) continue;
            const auto dependency =
                is_settled && only_new ? objects_[id].dependencies[i] : request(needed[i], id, true, result);
            if (!is_settled) objects_[id].dependencies.push_back(dependency);
            if (dependency) add_once(result.scope, *dependency);
        }
    }
}

void LinkMap::check_versions(ObjectId id, DlopenResult& result) const {
    for (const VersionNeed& need : objects_[id].elf->versions_needed) {
        const auto provider = loaded_as(need.library);
        // The loader only warns about a library that defines no versions at all.
        if (!provider || objects_[*provider].elf->versions_defined.empty()) continue;
        Strings missing = need.versions;
        std::erase_if(
            missing, [&](const auto& it) { return contains(objects_[*provider].elf->versions_defined, it); });
        if (missing.empty()) continue;
        result.failures.push_back({Kind::version_missing, need.library, objects_[*provider].path,
                                   objects_[id].path, std::move(missing)});
    }
}

VersionOwners LinkMap::version_owners(const LoadedObject& object) const {
    VersionOwners owners;
    if (!glibc().version || *glibc().version >= Version::of(2, 30)) return owners;
    for (const VersionNeed& need : object.elf->versions_needed) {
        if (const auto owner = loaded_as(need.library)) owners[need.library] = objects_[*owner].real;
    }
    return owners;
}

void LinkMap::check_symbols(ObjectId first_new, bool lazy, DlopenResult& result) const {
    std::vector<ObjectId> visible = global_scope_;
    for (const ObjectId id : result.scope) add_once(visible, id);
    const Strings scope = transform(visible, [&](ObjectId id) { return objects_[id].real; });

    // A symbol may be in a library that failed to load, so check only complete scopes.
    const auto lacks_a_library = [&](ObjectId id) {
        const LoadedObject& it = objects_[id];
        for (std::size_t i = 0; i < it.dependencies.size(); ++i) {
            if (!it.dependencies[i] && !contains(assumed_, it.elf->needed[i])) return true;
        }
        return false;
    };
    if (std::ranges::any_of(visible, lacks_a_library)) return;

    for (const ObjectId id : result.scope) {
        if (id < first_new) continue;
        const LoadedObject& object = objects_[id];
        const Fact<Binding> binding = files_.bind(object.real, scope, version_owners(object));
        LoadFailure failure{binding.unknown() ? Kind::unknown : Kind::symbol_missing, object.resolution.name,
                            object.path, object.resolution.needed_by};
        if (binding.unknown()) failure.reason = binding.reason();
        for (const UndefinedSymbol& symbol : binding.or_empty().undefined) {
            if (!assumed_.empty() && is_driver_symbol(symbol.name)) continue;
            if (!symbol.lazy || !lazy || object.elf->bind_now) failure.symbols.push_back(symbol);
        }
        if (binding.unknown() || !failure.symbols.empty()) result.failures.push_back(std::move(failure));
    }
}

}  // namespace whygpu
