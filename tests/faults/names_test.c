/* A model's names stay text in everything that Ingot writes. */
#include "tests/support/scratch.h"

/* As Relay spells it. Each part would end a comment, a string, a label or a word of the shell. */
#define NAME "*/ \\\" ' \\n#error\\n %n%s ?\?/ ?\?) $(touch owned) </text><b>&|{} \xC3\xA9 /* \\\\"

static void set_up(void)
{
    scratch_enter();
    scratch_write("net.relay", "def @main(%\"" NAME "\": Tensor[(?\"" NAME "\"), float32]) {\n"
                               "  %0 = ingot.require(max(%\"" NAME "\") > 5f, message=\"" NAME "\");\n"
                               "  where(%0, exp(%\"" NAME "\"), 0f)\n"
                               "}");
}

static void tear_down(void)
{
    EXPECT_SUCCESS("test ! -e owned");
    scratch_leave();
}

TestSuite(names, .init = set_up, .fini = tear_down);

#define AS_READ "*/ \" ' \n#error\n %n%s ?\?/ ?\?) $(touch owned) </text><b>&|{} \xC3\xA9 /* \\"

Test(names, in_messages_from_generated_code)
{
    EXPECT_SHELL("ingot run net.relay --random", 1, AS_READ);
    EXPECT_SHELL("ingot run net.relay --random -O --cc 'cc -trigraphs'", 1, AS_READ);
}

Test(names, in_c_text_headers_and_signatures)
{
    scratch_write("user.c", "#include \"net.h\"\n"
                            "#include <stdio.h>\n"
                            "int main(void) { puts(net_signature()); }\n");
    scratch_write("name", AS_READ);
    EXPECT_SUCCESS("ingot compile net.relay -o net.c && cc -std=c11 -Wall -Werror user.c net.c -lm -o user");
    EXPECT_SUCCESS("./user | python3 -c \"import json, sys\n"
                   "assert json.load(sys.stdin)['inputs'][0]['name'] == open('name').read()\"");
}

Test(names, in_reports)
{
    EXPECT_SUCCESS("for stage in fused plan; do"
                   " ingot show net.relay --stage $stage --json | python3 -m json.tool || exit 1; done");
    EXPECT_SUCCESS("ingot show net.relay --dot | dot -Tsvg >net.svg && python3 -c \"\n"
                   "from xml.etree import ElementTree\n"
                   "assert '</text><b>&|{}' in ''.join(ElementTree.parse('net.svg').getroot().itertext())\"");
}

Test(names, in_printed_stages)
{
    EXPECT_SUCCESS(
        "for stage in parsed simplified fused vm; do ingot show net.relay --stage $stage >again.relay"
        " && ingot show again.relay --stage c >/dev/null || exit 1; done");
}
