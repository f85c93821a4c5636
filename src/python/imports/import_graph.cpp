// A missing or mismatched package is only a suspicion: many are needed just by code that never runs. The
// evidence is a chain of import statements that leads to it from a package that the user imports, in which no
// statement may be skipped, or is in a `try` that catches the failure. This file finds such
// chains. It errs towards silence: whatever only running the code would show is taken to work.

#include "python/imports/import_graph.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/tables/packages.hpp"
#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "python/env/statements.hpp"
#include "python/frameworks/modules.hpp"
#include "python/imports/numpy_api.hpp"

namespace whygpu {
namespace {

constexpr std::size_t max_traced_imports = 200'000;
constexpr std::ptrdiff_t max_module_depth = 32;

std::string_view parent_name(std::string_view name) {
    return has_text(name, ".") ? name.substr(0, name.rfind('.')) : "";
}

/// Resolves the leading dots of a relative import. Empty if they lead out of the package.
std::string absolute_name(const Module& importer, std::string_view name) {
    if (!name.starts_with('.')) return std::string(name);
    std::string_view base = importer.directories.empty() ? parent_name(importer.name) : importer.name;
    for (name.remove_prefix(1); name.starts_with('.'); name.remove_prefix(1)) base = parent_name(base);
    return base.empty() || name.empty() ? std::string(base) : std::string(base).append(".").append(name);
}

class Tracer {
public:
    Tracer(ImportGraph& graph, const ImportGraph::Filter& follows, const ImportGraph::Filter& looks_into)
        : graph_(graph), follows_(follows), looks_into_(looks_into) {}

    std::vector<TracedImport> trace(const Strings& roots) && {
        for (const std::string& root : roots) add({root}, nullptr, std::nullopt);
        for (const bool guarded : {false, true}) {
            for (std::size_t next = 0; next < trace_.size() && next < max_traced_imports; ++next) {
                const Module* module = trace_[next].module;
                if (trace_[next].is_guarded != guarded || !has_run_.insert(module).second) continue;
                for (ImportStatement& statement : imports_run_by(*module)) {
                    statement.module = in_own_directory(*module, absolute_name(*module, statement.module));
                    statement.is_guarded |= guarded;
                    add(statement, module, next);
                }
            }
        }
        return std::move(trace_);
    }

private:
    Imports imports_run_by(const Module& module) {
        if (module.kind == Module::Kind::native && looks_into_ && looks_into_(module.name))
            return graph_.imports_of_extension(module);
        return filter(module.imports, [](const ImportStatement& it) {
            return it.kind == ImportStatement::Kind::import || it.kind == ImportStatement::Kind::use;
        });
    }

    /// Asking a package for a name may import the submodule that has it.
    void add_on_demand(const Module& package, const Strings& names, bool is_guarded) {
        const std::size_t cause = trace_.size() - 1;
        for (const ImportStatement& it : package.imports) {
            if (it.kind != ImportStatement::Kind::on_demand) continue;
            const Strings asked = filter(names, [&](const std::string& name) {
                return contains(it.names, name) && asked_for_.emplace(&package, name, is_guarded).second;
            });
            if (!asked.empty())
                add({absolute_name(package, it.module), asked, is_guarded || it.is_guarded}, &package, cause);
        }
    }

    void add(const ImportStatement& statement, const Module* importer, std::optional<std::size_t> cause) {
        const auto record = [&](const Module& module, Strings names) {
            if (!names.empty() || !has_run_.contains(&module))
                trace_.push_back({&module, importer, std::move(names), statement.is_guarded, cause});
        };
        if (statement.module.empty() || std::ranges::count(statement.module, '.') > max_module_depth) return;
        // A namespace package belongs to nobody, as in `from google import protobuf`.
        const auto is_followed = [&](const std::string& name) {
            return follows_(statement.module + "." + name);
        };
        if (!follows_(statement.module) && std::ranges::none_of(statement.names, is_followed)) return;

        const auto is_absent = [&](const std::string& name) { return !graph_.is_installed(name); };
        if (std::ranges::any_of(statement.only_with, is_absent)) return;

        const Module& module = graph_.find(statement.module);
        // Only a package that imports on demand makes a submodule out of an attribute.
        if (statement.kind == ImportStatement::Kind::use &&
            (module.kind != Module::Kind::source ||
             (!module.makes_names && has_submodule(module, statement.names))))
            return;
        for (const Module* parent = module.parent; parent != nullptr; parent = parent->parent)
            record(*parent, {});
        Strings names;
        for (const std::string& name : statement.names) {
            const Module* below =
                module.directories.empty() || name == "*" ? nullptr : &graph_.find(module.name + "." + name);
            if (below != nullptr && below->kind != Module::Kind::absent) {
                record(*below, {});
            } else if (name != "*") {
                names.push_back(name);
            }
        }
        record(module, names);
        if (!names.empty() && !module.directories.empty()) add_on_demand(module, names, statement.is_guarded);
        // A package that is named after its extension module loads it by hand, as cv2 does.
        if (module.extends_path && module.parent == nullptr) {
            if (const Module& inner = graph_.find(module.name + "." + module.name);
                inner.kind == Module::Kind::native)
                record(inner, {});
        }
    }

    /// Some packages put their own directory on sys.path, and then import their parts by short names, as
    /// PaddleOCR does. `follows_` knows only the full names.
    std::string in_own_directory(const Module& importer, const std::string& name) {
        const std::string package(before(importer.name, "."));
        if (importer.extends_path) on_own_path_.insert(package);
        const std::string top(before(name, "."));
        const bool is_own = on_own_path_.contains(package) && !top.empty() && !follows_(name) &&
                            !graph_.is_installed(top) &&
                            !graph_.find(package + "." + top).directories.empty();
        return is_own ? package + "." + name : name;
    }

    bool has_submodule(const Module& module, const Strings& names) {
        return !module.directories.empty() && std::ranges::any_of(names, [&](const std::string& it) {
            return graph_.find(module.name + "." + it).kind != Module::Kind::absent;
        });
    }

    ImportGraph& graph_;
    const ImportGraph::Filter& follows_;
    const ImportGraph::Filter& looks_into_;
    std::vector<TracedImport> trace_;
    std::set<std::tuple<const Module*, std::string, bool>> asked_for_;
    std::set<const Module*> has_run_;
    std::set<std::string> on_own_path_;
};

}  // namespace

const Module& ImportGraph::find(const std::string& name) {
    if (const auto known = modules_.find(name); known != modules_.end()) return known->second;
    Module module;
    module.name = name;
    if (has_text(name, ".")) {
        module.parent = &find(std::string(parent_name(name)));
        locate(module, module.parent->directories);
    } else {
        Strings directories = environment_.search_path;
        if (!environment_.program_directory.empty())
            directories.insert(directories.begin(), environment_.program_directory);
        for (const std::string& it : environment_.startup.editable_packages) {
            if (path::name(it) == name) directories.push_back(path::parent(it));
        }
        locate(module, directories);
    }
    if (module.kind == Module::Kind::source) static_cast<ModuleImports&>(module) = read_imports(module.file);
    for (const std::string& it : module.kind == Module::Kind::source ? computed_imports_of(name) : Strings{})
        module.imports.push_back({.module = std::string(trim(it, "?")), .is_guarded = it.starts_with('?')});
    return modules_.emplace(name, std::move(module)).first->second;
}

ModuleImports ImportGraph::read_imports(const std::string& file) {
    return decode_imports(
        files_.lines(file, environment_.version.series().text, LineFilter::imports).or_empty());
}

Imports ImportGraph::imports_of_extension(const Module& module) {
    const std::string package(before(module.name, "."));
    const std::string stem = path::join(path::parent(module.file), before(path::name(module.file), "."));
    Imports imports = read_imports(stem + ".py").imports;
    // Cython's own modules are used only in compiling.
    std::erase_if(imports, [](const ImportStatement& it) {
        return it.kind != ImportStatement::Kind::import || before(it.module, ".") == "cython";
    });
    if (uses_numpy_api(files_, module.file)) imports.push_back({"numpy"});
    // Cython imports the modules whose types and functions it uses, by names that it keeps as C strings.
    if (files_.strings(module.file, "__pyx_").or_empty().empty()) return imports;
    for (const std::string& it : files_.strings(module.file, package + ".").or_empty()) {
        const bool is_name = it.starts_with(package + ".") && is_dotted_name(it) &&
                             std::ranges::count(it, '.') <= max_module_depth;
        if (is_name && find(it).kind == Module::Kind::native) imports.push_back({it});
    }
    return imports;
}

/// In each directory Python prefers a package, then an extension module, then a source file. Directories with
/// no __init__.py add up to a namespace package.
void ImportGraph::locate(Module& module, const Strings& directories) {
    const std::string name = module.name.substr(module.name.rfind('.') + 1);
    const std::size_t gaps_before = files_.gaps().size();
    const auto is_file_at = [&](const std::string& stem) {
        const Strings found = files_.expand(path::parent(stem), path::name(stem) + ".*");
        const auto native =
            std::ranges::any_of(found, [](const std::string& it) { return it.ends_with(".so"); })
                ? find_module(files_, environment_, stem)
                : std::nullopt;
        if (!native && !contains(found, stem + ".py") && !contains(found, stem + ".pyc")) return false;
        module.kind = contains(found, stem + ".py") ? Module::Kind::source : Module::Kind::unknown;
        if (native) module.kind = Module::Kind::native;
        module.file = native.value_or(stem + ".py");
        return true;
    };
    for (const std::string& directory : directories) {
        const std::string stem = path::join(directory, name);
        const bool is_directory =
            !files_.list(directory, name).or_empty().empty() && files_.is_directory(stem);
        if (is_directory && is_file_at(stem + "/__init__")) {
            module.directories = {stem};
            return;
        }
        if (is_file_at(stem)) {
            module.directories.clear();
            return;
        }
        if (is_directory) module.directories.push_back(stem);
    }
    module.kind = module.directories.empty() ? Module::Kind::absent : Module::Kind::directory;
    if (files_.gaps().size() > gaps_before) module.kind = Module::Kind::unknown;
}

bool ImportGraph::is_installed(const std::string& name) {
    const auto is_in = [&](const std::string& directory) {
        const std::string stem = path::join(directory, name);
        return files_.is_file(stem + "/__init__.py") || files_.is_file(stem + ".py");
    };
    return std::ranges::any_of(environment_.search_path, is_in) || is_in(environment_.stdlib);
}

std::vector<TracedImport> ImportGraph::trace(const Strings& roots, const Filter& follows,
                                             const Filter& looks_into) {
    return Tracer(*this, follows, looks_into).trace(roots);
}

Strings ImportGraph::lacking(const Module& module, Strings names) {
    constexpr std::size_t max_star_sources = 256;
    std::erase_if(names, [](const std::string& it) { return it.starts_with("__") && it != "__version__"; });
    std::vector<const Module*> sources{&module};
    for (std::size_t next = 0; next < sources.size() && !names.empty(); ++next) {
        const Module& source = *sources[next];
        if (source.kind == Module::Kind::directory) continue;
        if (source.kind != Module::Kind::source || source.makes_names) return {};
        const auto& spelled = files_.lines(source.file, join(names, " "), LineFilter::words);
        if (!spelled.present()) return {};
        std::erase_if(names, [&](const std::string& it) { return contains(*spelled, it); });
        for (const std::string& it : source.star_sources) {
            const std::string name = absolute_name(source, it);
            if (name.empty() || std::ranges::count(name, '.') > max_module_depth ||
                sources.size() > max_star_sources)
                return {};
            add_once(sources, &find(name));
        }
    }
    return names;
}

Strings import_chain(const std::vector<TracedImport>& trace, const TracedImport& last) {
    Strings chain{last.module->name};
    for (auto cause = last.cause; cause; cause = trace[*cause].cause)
        chain.push_back(trace[*cause].module->name);
    std::ranges::reverse(chain);
    return chain;
}

}  // namespace whygpu
