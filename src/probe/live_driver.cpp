#include "probe/live_driver.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "nvidia/library.hpp"
#include "os/child.hpp"
#include "snapshot/codec.hpp"
#include "snapshot/driver_codes.hpp"

namespace whygpu {
namespace {

using Ask = DriverReport (*)(const std::string&, const nvidia::Progress&);

void set_variable(const char* name, const std::optional<std::string>& value) {
    value ? ::setenv(name, value->c_str(), 1) : ::unsetenv(name);
}

/// Loading a library runs its code, and root must not run what a user or a container could have put there.
/// Returns who should load it instead, and nothing if nobody can.
std::optional<Owner> safe_loader(const LiveDriver::Settings& settings, const std::string& library) {
    const Owner self{::geteuid(), ::getegid()};
    struct stat file{};
    if (self.user != 0 || ::stat((settings.root + library).c_str(), &file) != 0) return self;
    if (settings.owner && settings.owner->user != 0) return settings.owner;
    if (file.st_uid != 0) return Owner{file.st_uid, file.st_gid};
    // A container is normally lent the host's own file.
    struct stat hosts{};
    const bool is_hosts =
        ::stat(library.c_str(), &hosts) == 0 && hosts.st_dev == file.st_dev && hosts.st_ino == file.st_ino;
    return is_hosts ? std::optional(self) : std::nullopt;
}

bool become(const Owner& owner) {
    if (owner.user == ::geteuid()) return true;
    ::setgroups(0, nullptr);
    // In a user namespace the real root's files belong to an id that cannot be taken, and need not be.
    return (::setgid(owner.group) == 0 || errno == EINVAL) && (::setuid(owner.user) == 0 || errno == EINVAL);
}

class Call {
public:
    Call(const LiveDriver::Settings& settings, const DriverQuestion& question, const std::string& library,
         Ask ask)
        : timeout_(settings.timeout), deadline_(os::deadline_in(timeout_)) {
        if (library.empty()) return;
        const auto loader = safe_loader(settings, library);
        refused_ = !loader;
        if (!loader) return;
        child_.emplace([&](const os::Child::Report& send) {
            if (settings.variables) {
                ::clearenv();
                for (const auto& [name, value] : *settings.variables) set_variable(name.c_str(), value);
            }
            set_variable("CUDA_VISIBLE_DEVICES", question.visible_devices);
            set_variable("CUDA_DEVICE_ORDER", question.device_order);
            if (!become(*loader)) return;
            const auto progress = [&](const DriverReport& report) { send(encode_line(report)); };
            progress(ask(settings.root + library, progress));
        });
    }

    Fact<DriverReport> result() {
        using End = os::Child::Outcome::End;
        if (refused_) return Unknown{"root does not run another system's libraries; run whygpu inside it"};
        if (!child_) return Absent{};
        const os::Child::Outcome outcome = child_->wait(deadline_);
        DriverReport report;
        if (!decode_line(outcome.last_report, report))
            return Unknown{"no process could be started to ask it. " + outcome.detail};
        if (outcome.end == End::timed_out) {
            report.end = DriverReport::End::timed_out;
            report.detail = std::to_string(timeout_.count());
        } else if (outcome.end == End::crashed) {
            report.end = DriverReport::End::crashed;
            report.detail = outcome.detail;
        }
        return report;
    }

private:
    std::chrono::seconds timeout_;
    os::Deadline deadline_;
    std::optional<os::Child> child_;
    bool refused_ = false;
};

/// Whether the variable may have hidden GPUs in a way that only the whole list can explain.
bool needs_whole_list(const DriverAnswer& answer) {
    if (!answer.question.visible_devices || !answer.cuda.present()) return false;
    const int result = answer.cuda->init.value_or(-1);
    if (result != 0 && result != cuda_code::no_device && result != cuda_code::invalid_device) return false;
    return answer.cuda->gpus.size() < split(*answer.question.visible_devices, ",; ").size() ||
           answer.nvml.or_empty().gpus.empty();
}

}  // namespace

DriverAnswer LiveDriver::ask(const DriverQuestion& question) {
    if (!settings_.allowed) {
        const Unknown skipped{"it was not asked, because of --no-driver-calls"};
        return {question, skipped, skipped, skipped};
    }
    Call cuda(settings_, question, question.libcuda, nvidia::ask_cuda);
    Call nvml(settings_, question, question.nvml, nvidia::ask_nvml);
    DriverAnswer answer{question, cuda.result(), Absent{}, nvml.result()};
    if (needs_whole_list(answer)) {
        DriverQuestion unrestricted = question;
        unrestricted.visible_devices.reset();
        answer.cuda_unrestricted = Call(settings_, unrestricted, question.libcuda, nvidia::ask_cuda).result();
    }
    return answer;
}

}  // namespace whygpu
