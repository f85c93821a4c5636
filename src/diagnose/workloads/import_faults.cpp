#include "diagnose/workloads/import_faults.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/workloads/import_suspects.hpp"
#include "diagnose/workloads/opened_libraries.hpp"
#include "python/imports/numpy_api.hpp"

namespace whygpu {
namespace {

bool is_in_package(std::string_view module, std::string_view outer) {
    return module.starts_with(outer) && (module.size() == outer.size() || module[outer.size()] == '.');
}

/// Follows the imports of GPU packages towards one suspect.
class EvidenceFinder {
public:
    EvidenceFinder(FileView& files, const PackageInventory& inventory, ImportGraph& imports,
                   PackageLoader& loader, ImportFault& fault)
        : files_(files),
          inventory_(inventory),
          imports_(imports),
          loader_(loader),
          fault_(fault),
          culprit_(inventory.named(fault.culprit)),
          missing_modules_(culprit_ == nullptr ? likely_modules_of(fault.culprit) : Strings{}),
          on_the_way_(with_dependants(*fault.asker)) {
        if (fault.kind == ImportFault::Kind::out_of_range) on_the_way_.insert(culprit_);
        // A framework often goes unmentioned in the requirements of those that import it.
        for (const PythonPackage& it : inventory.all()) {
            const auto is_on_the_way = [&](const Dependency& one) { return one.name == fault.asker->name; };
            if (std::ranges::any_of(it.record->dependencies, is_on_the_way))
                on_the_way_.merge(with_dependants(it));
        }
    }

    /// GPU packages reach each other through requirements that they declare only in extras.
    void add_optional_paths(const std::vector<GpuPackage>& gpu_packages) {
        for (const GpuPackage& it : gpu_packages) {
            const bool leads_there =
                std::ranges::any_of(it.package->record->dependencies, [&](const Dependency& one) {
                    const PythonPackage* needed = inventory_.named(one.name);
                    return needed != nullptr && on_the_way_.contains(needed);
                });
            if (leads_there) on_the_way_.merge(with_dependants(*it.package));
        }
        // A framework imports well without the undeclared needs of its own dependencies.
        std::erase_if(on_the_way_, [&](const PythonPackage* it) {
            return fault_.is_undeclared && it != fault_.asker && is_frameworks_package(it->name);
        });
    }

    void follow(const GpuPackage& root) {
        if (const std::string* file = damaged_plugin_of(root)) {
            blame(root, root.imports(), {{"dependency.loads", {{"path", *file}}}});
            return;
        }
        if (!on_the_way_.contains(root.package) || !is_worth_following(root)) return;
        const std::vector<TracedImport> trace = trace_from(root.imports());
        for (const TracedImport& import : trace) {
            Messages evidence = failure_in(import);
            if (evidence.empty()) continue;
            blame(root, import_chain(trace, import), std::move(evidence));
            return;
        }
        if (root.package != fault_.asker || fault_.kind != ImportFault::Kind::damaged) return;
        if (const std::string main = loader_.main_file(root); contains(fault_.files, main))
            blame(root, {}, {{"dependency.main_file", {{"path", main}}}});
    }

    /// GPU packages import many of their requirements only when they come to use them.
    void follow_asker() {
        for (const TracedImport& import : trace_from(fault_.asker->public_modules())) {
            fault_.evidence = failure_in(import);
            fault_.breaks_asker = !fault_.evidence.empty();
            if (fault_.breaks_asker) return;
        }
    }

private:
    /// Many working environments lack an undeclared need, so that search has to be short. It leaves out the
    /// packages that only run on a framework.
    bool is_worth_following(const GpuPackage& root) const {
        return !fault_.is_undeclared || root.package == fault_.asker || !root.gpu_files.empty() ||
               contains(fault_.asker->dependants, root.package);
    }

    std::vector<TracedImport> trace_from(const Strings& modules) {
        const auto is_on_the_way = [&](std::string_view module) {
            return on_the_way_.contains(inventory_.owner_of_module(module)) || is_missing(module);
        };
        return imports_.trace(modules, is_on_the_way, [&](std::string_view module) {
            return fault_.kind == ImportFault::Kind::damaged &&
                   (fault_.culprit == "numpy" || inventory_.owner_of_module(module) == fault_.asker);
        });
    }

    void blame(const GpuPackage& victim, Strings chain, Messages evidence) {
        fault_.victims.push_back(&victim);
        if (fault_.victims.size() > 1) return;
        fault_.chain = std::move(chain);
        fault_.evidence = std::move(evidence);
    }

    /// A framework imports the modules of its plug-in by names that it computes, and catches their errors.
    const std::string* damaged_plugin_of(const GpuPackage& root) const {
        if (root.framework == nullptr || fault_.kind != ImportFault::Kind::damaged ||
            !contains(root.framework->installed.attachments, fault_.asker->metadata, &Distribution::metadata))
            return nullptr;
        return find_if(fault_.files, [&](const std::string& it) {
            // The Mosaic kernel compiler is imported only when it is used.
            return path::name(it).starts_with('_') && !has_text(path::name(it), "mosaic") &&
                   kills_on_load(files_, it);
        });
    }

    bool is_missing(std::string_view module) const {
        return std::ranges::any_of(missing_modules_,
                                   [&](const std::string& it) { return is_in_package(module, it); });
    }

    Messages failure_in(const TracedImport& import) {
        const Module& module = *import.module;
        const bool is_askers = inventory_.owner_of_module(module.name) == fault_.asker;
        if (fault_.kind == ImportFault::Kind::damaged) return is_askers ? damage_in(import) : Messages{};
        if (import.is_guarded) return {};
        switch (fault_.kind) {
            case ImportFault::Kind::missing: return absence_of(import);
            case ImportFault::Kind::out_of_range:
                if (is_askers && module.kind == Module::Kind::native) return numpy_too_old_for(module.file);
                return inventory_.owner_of_module(module.name) == culprit_ ? lack_in(import) : Messages{};
            case ImportFault::Kind::shadowed: return is_askers ? lack_in(import) : Messages{};
            case ImportFault::Kind::numpy_abi:
                if (!is_askers || module.kind != Module::Kind::native ||
                    !is_built_for_numpy_1(files_, module.file))
                    return {};
                return {{"dependency.numpy_1", {{"path", module.file}}}};
            default:
                if (!is_askers) return {};
                return {{culprit_ != nullptr ? "dependency.known" : "dependency.known_need",
                         {{"asker", fault_.asker->title()}}}};
        }
    }

    Messages absence_of(const TracedImport& import) {
        // An extension module imports NumPy from C, as it starts.
        if (import.module->kind == Module::Kind::native && fault_.culprit == "numpy" &&
            uses_numpy_api(files_, import.module->file))
            return {{"dependency.imports", {{"path", import.module->file}, {"module", fault_.culprit}}}};
        if (import.importer == nullptr) return {};
        Strings modules{import.module->name};
        for (const std::string& name : import.names) modules.push_back(import.module->name + "." + name);
        for (const std::string& it : missing_modules_) {
            const bool is_imported =
                std::ranges::any_of(modules, [&](const std::string& one) { return is_in_package(one, it); });
            // An uninstall leaves directories behind, which then import as empty packages.
            const Module::Kind kind = is_imported ? imports_.find(it).kind : Module::Kind::unknown;
            const bool is_empty =
                kind == Module::Kind::directory && (import.module->kind == Module::Kind::absent ||
                                                    (import.module->name == it && !import.names.empty()));
            if (kind == Module::Kind::absent || is_empty)
                return {{"dependency.imports", {{"path", import.importer->file}, {"module", it}}}};
        }
        return {};
    }

    Messages numpy_too_old_for(const std::string& file) const {
        const auto oldest = fault_.culprit == "numpy" ? oldest_numpy_for(files_, file) : std::nullopt;
        if (!oldest || Version::parse(culprit_->version) >= oldest) return {};
        return {{"dependency.numpy_newer", {{"path", file}, {"version", *oldest}}}};
    }

    std::string what_lacks() const {
        return fault_.kind == ImportFault::Kind::shadowed ? fault_.files.front() : culprit_->title();
    }

    /// A module or a name that this version of the culprit does not have.
    Messages lack_in(const TracedImport& import) {
        const Module& module = *import.module;
        if (import.importer == nullptr || inventory_.owner_of_module(import.importer->name) == culprit_)
            return {};
        const Message::Value importer("path", import.importer->file);
        if (module.kind == Module::Kind::absent) {
            for (const Module* parent = module.parent; parent != nullptr; parent = parent->parent) {
                if (parent->kind == Module::Kind::native || parent->kind == Module::Kind::unknown ||
                    parent->makes_modules)
                    return {};
            }
            return {{"dependency.lacks", {importer, {"name", module.name}, {"package", what_lacks()}}}};
        }
        const Strings lacking = imports_.lacking(module, import.names);
        if (lacking.empty()) return {};
        return {{"dependency.lacks",
                 {importer, {"name", module.name + "." + lacking.front()}, {"package", what_lacks()}}}};
    }

    Messages damage_in(const TracedImport& import) {
        const Module& module = *import.module;
        Strings reached{module.file};
        // A module that is gone may be imported by its name, or taken from its package.
        const auto add_if_gone = [&](const std::string& name) {
            const std::string stem = path::join(fault_.asker->site, replace_all(name, ".", "/")) + ".";
            append(reached,
                   filter(fault_.files, [&](const std::string& it) { return (it + ".").starts_with(stem); }));
        };
        if (module.kind == Module::Kind::absent) add_if_gone(module.name);
        for (const std::string& name : import.names) {
            if (!module.directories.empty() &&
                imports_.find(module.name + "." + name).kind == Module::Kind::absent)
                add_if_gone(module.name + "." + name);
        }
        if (module.kind == Module::Kind::native) append(reached, libraries_that_fail(module.file));
        // Whether a failure to open a library is caught is not known.
        Strings opened = libraries_opened_by(module, *fault_.asker, "", imports_);
        for (const std::string& it : Strings(opened)) append(opened, libraries_that_fail(it));
        const std::string* file = find_if(fault_.files, [&](const std::string& it) {
            return (contains(reached, it) && !import.is_guarded) ||
                   ((contains(reached, it) || contains(opened, it)) && kills_on_load(files_, it));
        });
        return file != nullptr ? Messages{{"dependency.loads", {{"path", *file}}}} : Messages{};
    }

    /// The damaged libraries that keep a module from loading.
    Strings libraries_that_fail(const std::string& module) const {
        LinkMap process = loader_.python_with(nullptr).process();
        const DlopenResult opened = process.open(module, LinkMap::program);
        return filter(fault_.files, [&](const std::string& file) {
            return !opened.ok() && contains(opened.resolutions, path::name(file), &Resolution::name);
        });
    }

    FileView& files_;
    const PackageInventory& inventory_;
    ImportGraph& imports_;
    PackageLoader& loader_;
    ImportFault& fault_;
    const PythonPackage* culprit_;
    Strings missing_modules_;
    PackageSet on_the_way_;  ///< Imports are followed only through these, which keeps the search short.
};

/// Importing setuptools, or distutils through it, puts its own copies of some packages on sys.path.
bool setuptools_may_supply(const std::string& name, const std::vector<GpuPackage>& gpu_packages,
                           ImportGraph& imports) {
    const auto is_vendored = [&](const std::string& module) {
        return imports.find("setuptools._vendor." + module).kind != Module::Kind::absent;
    };
    const auto imports_setuptools = [&](const GpuPackage& it) {
        return it.framework != nullptr &&
               std::ranges::any_of(imports.find(it.framework->info().name).imports,
                                   [](const ImportStatement& one) {
                                       return is_in_package(one.module, "setuptools") ||
                                              is_in_package(one.module, "distutils");
                                   });
    };
    return std::ranges::any_of(gpu_packages, imports_setuptools) &&
           std::ranges::any_of(likely_modules_of(name), is_vendored);
}

/// A framework brings some packages for one feature, as PyTorch does triton, and imports well without them.
bool harms_only_a_feature(const ImportFault& fault) {
    const auto is_framework = [](const PythonPackage* it) { return is_frameworks_package(it->name); };
    return fault.is_undeclared && fault.victims.size() == 1 &&
           fault.victims.front()->package == fault.asker && fault.victims.front()->framework == nullptr &&
           std::ranges::any_of(fault.asker->dependants, is_framework);
}

}  // namespace

std::vector<ImportFault> find_import_faults(FileView& files, const ProcessSpec& launch,
                                            const PackageInventory& inventory,
                                            const std::vector<GpuPackage>& gpu_packages, ImportGraph& imports,
                                            PackageLoader& loader) {
    PackageSet required;
    for (const GpuPackage& it : gpu_packages) required.merge(with_dependencies(*it.package));
    PackageSet needed = required;
    for (const GpuPackage& it : gpu_packages) {
        // Nothing records which extras the user asked for, so any that is installed may be in use.
        for (const Dependency& dependency : it.package->record->dependencies) {
            const PythonPackage* optional = inventory.named(dependency.name);
            if (optional != nullptr && !needed.contains(optional)) needed.merge(with_dependencies(*optional));
        }
    }
    std::vector<ImportFault> faults = find_import_suspects(files, launch, inventory, needed);
    for (ImportFault& fault : faults) {
        if (!fault.feature.empty() && fault.kind != ImportFault::Kind::missing) continue;
        if (fault.kind == ImportFault::Kind::missing &&
            setuptools_may_supply(fault.culprit, gpu_packages, imports))
            continue;
        EvidenceFinder finder(files, inventory, imports, loader, fault);
        if (fault.is_undeclared) finder.follow_asker();
        if (fault.is_undeclared && !fault.breaks_asker) continue;
        finder.add_optional_paths(gpu_packages);
        for (const GpuPackage& it : gpu_packages) finder.follow(it);
        if (harms_only_a_feature(fault)) fault.victims.clear();
        if (fault.victims.empty() && required.contains(fault.asker)) finder.follow_asker();
    }
    std::erase_if(faults, [](const ImportFault& it) {
        return it.kind == ImportFault::Kind::shadowed ? it.victims.empty()
                                                      : it.is_undeclared && !it.breaks_asker;
    });
    return faults;
}

}  // namespace whygpu
