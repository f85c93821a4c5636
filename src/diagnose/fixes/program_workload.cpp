#include "diagnose/fixes/program_workload.hpp"

#include <algorithm>

#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "diagnose/fixes/cuda_runtime.hpp"
#include "diagnose/fixes/link_libraries.hpp"
#include "diagnose/fixes/package_managers.hpp"
#include "diagnose/fixes/shell_commands.hpp"

namespace whygpu {

ProgramWorkload::ProgramWorkload(const CheckContext& context, std::optional<Version> built_for)
    : context_{context, *this} {
    name = title = path::name(context.launch.program);
    cuda = std::move(built_for);
    fails_on_old_driver = true;
}

Fix ProgramWorkload::reinstall() const {
    return {{"program.reinstall", {{"name", name}}}, {command::whygpu(context_, {"check"})}};
}

std::vector<Fix> ProgramWorkload::provide_libraries(const Strings& names) const {
    const auto located = context_.toolkits.locate(names, cuda);
    if (located.size() == names.size()) return plan::link_libraries(context_, located);
    if (!cuda || !std::ranges::all_of(names, library_kind)) return {};

    const plan::RuntimeNeed need{*cuda, names};
    const Strings packages = plan::conda_packages_for(context_.hardware, need);
    if (packages.empty() || !command::conda_program(context_)) return {plan::unpack_runtime(context_, need)};
    const std::string prefix = command::new_in_home(context_, "cuda-" + cuda->text + "-runtime");
    return {{{"fix.install_beside", {{"what", "CUDA " + cuda->text}, {"prefix", prefix}}},
             {command::conda(context_, "create", prefix, packages).command,
              command::prepend_to_path("LD_LIBRARY_PATH", {prefix + "/lib"}).command}}};
}

std::vector<Fix> ProgramWorkload::build_for_this_machine() const {
    Strings architectures;
    for (const Gpu& gpu : context_.hardware.to_serve()) {
        if (gpu.capability) add_once(architectures, replace_all(gpu.capability->text, ".", ""));
    }
    const auto& level = context_.hardware.cuda_level;
    if (architectures.empty() || !level) return {};
    return {
        {{"program.rebuild", {{"name", name}, {"level", *level}, {"architecture", architectures.front()}}},
         {command::set_variable("CUDAARCHS", join(architectures, ";"))}}};
}

}  // namespace whygpu
