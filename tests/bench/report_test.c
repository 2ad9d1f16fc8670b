/* The tables and the chart that bench/report makes of a race. */
#include "tests/support/scratch.h"

#define RESULT(seconds) \
    "{\"seconds\": " #seconds ", \"first\": 0.5, \"load\": 0.1, \"memory\": 3e6, \"version\": \"1\"}"
#define PEERS "\"onnxruntime\": " RESULT(8e-6) ", \"openvino\": " RESULT(4e-6)
#define REPORT "\"$SOURCE_ROOT/bench/report\" race.json"

static void set_up(void)
{
    scratch_enter();
    // clang-format off
    scratch_write("race.json",
        "{\"cpu\": \"A & B\", \"threads\": 1, \"suites\": {\"mine\": {"
        "  \"a|<b>\": {\"results\": {" PEERS ", \"ingot\": " RESULT(8e-6) ", \"ingot-O\": " RESULT(5e-7) "},"
        "              \"failures\": {}},"
        "  \"c_d\": {\"results\": {" PEERS ", \"ingot-O\": " RESULT(8e-6) "},"
        "            \"failures\": {\"ingot\": \"it stopped\"}}}}}");
    // clang-format on
}

TestSuite(race_report, .init = set_up, .fini = scratch_leave);

Test(race_report, compares_with_the_fastest_peer_and_shows_failures)
{
    EXPECT_SHELL(REPORT, 0, "| mine | failed | failed | 2.00x | 0.50x |");
    EXPECT_SHELL(REPORT, 0, "| c_d | 8.00 | 4.00 | failed | 8.00 | failed | 0.50x |");
}

Test(race_report, keeps_names_as_text)
{
    EXPECT_SHELL(REPORT " --chart race.svg", 0, "| a\\|&lt;b&gt; | 8.00 |");
    EXPECT_SHELL(
        "python3 -c \"import xml.etree.ElementTree as x; print(*x.parse('race.svg').getroot().itertext())\"",
        0, "a|<b> 8.00x 0.50x");
}
