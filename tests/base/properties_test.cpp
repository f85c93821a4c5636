#include <array>
#include <chrono>

#include <gtest/gtest.h>

#include "base/os/program.hpp"
#include "base/util/escape.hpp"
#include "base/util/lists.hpp"
#include "base/util/path.hpp"
#include "base/util/shell.hpp"
#include "base/util/version.hpp"
#include "commands/port/envfile/envfile.hpp"
#include "commands/port/envfile/secrets.hpp"
#include "commands/port/envfile/yaml.hpp"
#include "fuzz/mutation.hpp"
#include "fuzz/pieces.hpp"
#include "python/packages/version_spec.hpp"
#include "system/snapshot/codec.hpp"

namespace whygpu {
namespace {

using fuzz::below;
using fuzz::one_of;

/// What means something to a shell, to YAML, to JSON or to a terminal.
const Strings awkward_text = split(R"(a|7| |-|=|:|#|'|"|\|\x41|$a|`|!|*|~|{|[|%|;|&|/|)"
                                   "\n|\t|\x1B|\x7F|\xC2\x85|\xC2\xA0|\xE2\x80\xA8|\xEF\xBB\xBF|深",
                                   "|");

class Property : public testing::Test {
protected:
    std::string made_of(const Strings& parts, std::size_t most) {
        std::string text;
        for (std::size_t left = below(most + 1, random); left > 0; --left) text += one_of(parts, random);
        return text;
    }

    /// Not always UTF-8.
    std::string awkward_bytes() {
        std::string bytes = made_of(awkward_text, 6);
        if (below(3, random) == 0) bytes.insert(below(bytes.size(), random), "\xC9");
        return bytes;
    }

    fuzz::Random random{1};
};

TEST_F(Property, ASnapshotKeepsAnyBytes) {
    for (int round = 0; round < 50; ++round) {
        const Strings texts{awkward_bytes(), awkward_bytes() + '\0', awkward_bytes(), awkward_bytes()};
        const FileQuery file{texts[0], texts[1]};
        Snapshot snapshot{.launches = {{texts[0], texts[3], {{texts[1], texts[2]}}, "/" + texts[3]}}};
        snapshot.files.lines[file] = texts;
        snapshot.files.listings[file] = Unknown{texts[2]};
        snapshot.files.strings[file] = Strings{};
        snapshot.files.gpu_code[file] = Absent{};

        const Snapshot opened = decode_snapshot(encode_snapshot(snapshot)).value();
        ASSERT_EQ(opened.launches.at(0).python, texts[0]);
        ASSERT_EQ(opened.launches.at(0).variables, snapshot.launches[0].variables);
        ASSERT_EQ(opened.launches.at(0).directory, "/" + texts[3]);
        ASSERT_EQ(*opened.files.lines.at(file), texts);
        ASSERT_EQ(opened.files.listings.at(file).reason(), texts[2]);
        ASSERT_TRUE(opened.files.strings.at(file).present() && opened.files.gpu_code.at(file).absent());
    }
}

TEST_F(Property, RealShellsReadAQuotedWordAsItsBytes) {
    Strings texts(200);
    for (std::string& it : texts) it = awkward_bytes();
    for (const auto& [name, shell] :
         {std::pair("bash", Shell::posix), {"zsh", Shell::posix}, {"fish", Shell::fish}}) {
        std::string script = R"(printf '%s\0')";
        for (const std::string& it : texts) script += " " + word_for(shell, it);
        const Variables variables{{"PATH", "/usr/bin:/bin"}, {"LANG", "C.UTF-8"}, {"HOME", "/nonexistent"}};
        const auto program = os::locate_program(name, variables);
        ASSERT_TRUE(program) << name << " is needed";
        const char* no_settings = shell == Shell::fish ? "-N" : "-f";
        const os::SubprocessResult said =
            os::run_captured({{*program, no_settings, "-c", "printf START;" + script}, variables},
                             os::deadline_in(std::chrono::minutes(1)));
        const std::string_view end("\0", 1);
        EXPECT_EQ(printable(after(said.output, "START")), printable(join(texts, end).append(end))) << name;
    }
}

TEST_F(Property, ATidyPathStaysTidyAndIsItsParentAndName) {
    for (int round = 0; round < 1000; ++round) {
        const std::string tidy = path::tidy("/" + made_of({"/", "/", ".", "..", "a", "b"}, 10));
        ASSERT_EQ(path::tidy(tidy), tidy);
        ASSERT_FALSE(has_text(tidy + "/", "/../") || has_text(tidy + "/", "/./") || has_text(tidy, "//"))
            << tidy;
        ASSERT_EQ(path::join(path::parent(tidy), path::name(tidy)), tidy);
        ASSERT_TRUE(path::is_within(tidy, path::parent(tidy))) << tidy;
    }
}

TEST_F(Property, VersionsAreOrderedAsTheirNumbers) {
    const auto numbers = [&] { return std::array{below(12, random), below(12, random), below(2, random)}; };
    const auto spelled = [](const auto& it) {
        return join(transform(it, [](std::size_t number) { return std::to_string(number); }), ".");
    };
    for (int round = 0; round < 300; ++round) {
        const auto one = numbers();
        const auto other = numbers();
        ASSERT_EQ(Version::parse(spelled(one)) <=> Version::parse(spelled(other) + "+cu124"), one <=> other);
        ASSERT_EQ(compare_versions(VersionRules::conda, spelled(one), spelled(other)), one <=> other);
        ASSERT_EQ(satisfies(VersionRules::conda, spelled(one), ">=" + spelled(other)), one >= other);
    }
}

TEST_F(Property, CondasOrderOfVersionsIsTotal) {
    Strings versions(24);
    for (std::string& it : versions) it = "1" + made_of(words("0 1 . . _ a rc dev post ! +"), 5);
    // In a total order, two versions compare as the counts of those below them do.
    const auto ranks = transform(versions, [&](const std::string& one) {
        return std::ranges::count_if(versions, [&](const std::string& it) {
            return std::is_lt(compare_versions(VersionRules::conda, it, one));
        });
    });
    for (std::size_t i = 0; i < versions.size(); ++i) {
        for (std::size_t k = 0; k < versions.size(); ++k) {
            ASSERT_EQ(compare_versions(VersionRules::conda, versions[i], versions[k]), ranks[i] <=> ranks[k])
                << versions[i] << " " << versions[k];
        }
    }
}

TEST_F(Property, YamlReadsAScalarAsItWasWritten) {
    for (int round = 0; round < 500; ++round) {
        const std::string text = made_of(awkward_text, 4);
        const std::string written = envfile::yaml_scalar(text);
        const auto document = envfile::parse_yaml(written + ":\n  - " + written + "  # why\n");
        ASSERT_TRUE(document) << printable(written) << ": " << document.error();
        ASSERT_EQ(document->root.children.at(0).text, text);
        ASSERT_EQ(document->root.children.at(1).children.at(0).text, text);
    }
}

TEST_F(Property, NoPasswordSurvivesInAUrl) {
    for (int round = 0; round < 500; ++round) {
        const std::string password = made_of(words("a 7 @ : ! % ' $ ? & , ;"), 4) + "Secret";
        const std::string line = "-i https://ann:" + password + "@index.example/simple";
        ASSERT_EQ(envfile::without_secrets(line), "-i https://index.example/simple") << line;
    }
}

TEST_F(Property, ALongLogIsCleanedTheSameInPiecesOfAnySize) {
    const Strings parts{"[rank3]: ", "12: ", "\x1B[1;31m", "\\n", "\\u00e9", "&amp;",
                        "C:\\new",   "显存", "\xC9\xEE",   "\r",  " ",       std::string(60, 'x')};
    std::string log;
    while (log.size() < (2 * decoder::piece_size) + 1000)
        log += made_of(parts, 12) + std::string(400, '.') + "\n";
    const auto cleaned = [&](std::size_t size) {
        return fuzz::drained(
            decoder::text_of(std::make_unique<fuzz::Pieces>(log, decoder::piece_size, size)));
    };
    const fuzz::Drained usual = cleaned(decoder::piece_size);
    ASSERT_EQ(std::ranges::count(usual.text, '\n'), std::ranges::count(log, '\n'));
    for (const std::size_t limit : {100U, 5000U, 60'000U})
        ASSERT_TRUE(cleaned(1 + below(limit, random)) == usual);
}

}  // namespace
}  // namespace whygpu
