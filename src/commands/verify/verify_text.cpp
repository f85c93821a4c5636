#include "base/output/catalogue.hpp"
#include "base/output/finding_text.hpp"
#include "commands/check/check_text.hpp"
#include "commands/verify/verify_report.hpp"

namespace whygpu {
namespace {

using Status = TestRun::Status;

Span verdict_of(const Verification& verification) {
    switch (verification.verdict()) {
        case Verdict::ready:
            return {render(verification.predicted->framework ? "proof.works" : "import_failed.imports"),
                    Tone::good};
        case Verdict::not_ready: return {render("proof.does_not_work"), Tone::bad};
        case Verdict::unknown: break;
    }
    return {render("proof.not_proven"), Tone::warning};
}

void write_test(Page& page, const TestRun& test, const Hardware& hardware) {
    constexpr std::size_t mark_width = 6;
    Span mark{render("row.fail"), Tone::bad};
    if (test.status == Status::passed) mark = {render("row.ok"), Tone::good};
    if (test.status == Status::skipped) mark = {render("row.unknown"), Tone::warning};
    mark.text = padded(mark.text, mark_width);
    const std::string detail = test.status == Status::timed_out ? render("proof.no_answer") : test.detail;
    page.paragraph(
        2,
        {mark, {render(describe(test, hardware)) + (detail.empty() ? "" : render("report.colon") + detail)}},
        mark_width);
}

}  // namespace

std::string verify_text(const std::vector<Verification>& verifications, const Findings& findings,
                        Style style) {
    Page page(style);
    for (const Verification& verification : verifications) {
        const WorkloadResult& it = *verification.predicted;
        page.gap();
        page.paragraph(
            0, {{render(heading_of(it)) + render("report.colon"), Tone::strong}, verdict_of(verification)},
            4);
        if (!verification.shares_kernels) {
            if (verification.kernels.empty()) page.paragraph(2, {{render("proof.no_kernel")}});
            for (const TestRun& test : verification.kernels) write_test(page, test, it.hardware);
        }
        for (const TestRun& test : verification.framework) write_test(page, test, it.hardware);

        const Messages differences = verification.differences();
        for (const Message& difference : differences)
            page.paragraph(2, {{render("proof.differs"), Tone::warning}, {render(difference)}});
        if (differences.empty() && verification.verdict() == it.verdict() && !verification.shares_kernels &&
            verification.verdict() != Verdict::unknown)
            page.paragraph(2, {{render("proof.as_predicted"), Tone::faint}});
    }
    for (const Finding& finding : findings.all()) {
        page.gap();
        write_finding(page, finding);
    }
    return std::move(page).take();
}

}  // namespace whygpu
