#include <array>

#include "base/output/catalogue.hpp"
#include "base/output/finding_text.hpp"
#include "commands/check/status_text.hpp"
#include "commands/project/project_report.hpp"

namespace whygpu::project {

std::string project_text(const WorkloadResult& machine, const ProjectJudgement& judgement, Style style) {
    constexpr std::size_t mark_width = 6;
    constexpr std::array verdicts{"project.would_work", "verdict.unknown", "project.would_fail"};
    constexpr std::array marks{"row.ok", "row.unknown", "row.fail"};
    constexpr std::array tones{Tone::good, Tone::warning, Tone::bad};

    Page page(style);
    const auto overall = static_cast<std::size_t>(judgement.findings.verdict());
    page.paragraph(0,
                   {{judgement.file + render("report.colon"), Tone::strong},
                    {render(verdicts.at(overall)), tones.at(overall)}},
                   4);
    page.paragraph(0, {{render(summary_of_machine(machine)), Tone::faint}});
    for (const Finding& it : judgement.findings.all()) {
        page.gap();
        write_finding(page, it);
    }
    page.gap();
    for (const JudgedPackage& it : judgement.packages) {
        const auto verdict = static_cast<std::size_t>(it.verdict);
        const std::string title = it.name + (it.version.empty() ? "" : " " + it.version);
        page.paragraph(2,
                       {{padded(render(marks.at(verdict)), mark_width), tones.at(verdict)},
                        {title + aside(it.cuda ? Strings{"CUDA " + it.cuda->text} : Strings{})}},
                       mark_width);
    }
    write_remarks(page, {"project.scope"});
    return std::move(page).take();
}

}  // namespace whygpu::project
