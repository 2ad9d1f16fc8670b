/* libtcc exports every global, lets them all be interposed, asks for an executable stack by omission, and
 * cannot include a binary file cheaply. This edits its output to mend all four.
 *
 * The dynamic symbols lie right behind the program headers. Dropping those that are not wanted makes room
 * there for two more headers, so the layout stays one that strip and the linkers accept. */
#include "codegen/build/elf.h"

#include "codegen/build/elf_names.h"

#include <elf.h>
#include <string.h>

#ifdef __aarch64__
enum { RELOCATE_RELATIVE = R_AARCH64_RELATIVE, PAGE = 1 << 16 };
#else
enum { RELOCATE_RELATIVE = R_X86_64_RELATIVE, PAGE = 1 << 12 };
#endif

enum { ADDED_SEGMENTS = 2, WEIGHTS_ALIGNMENT = 64 };

static const char weights_section_name[] = ".rodata.weights";

typedef struct Elf {
    Context *cx;
    char *bytes;
    Elf64_Ehdr *header;
    Elf64_Phdr *segments;
    Elf64_Shdr *sections;
    Elf64_Shdr *symbol_table;
    const char *names;
    Elf64_Addr weights;
} Elf;

static size_t round_up(size_t size, size_t alignment)
{
    return size + -size % alignment;
}

static void *contents(const Elf *elf, const Elf64_Shdr *section)
{
    return elf->bytes + section->sh_offset;
}

static Elf64_Shdr *section_of_type(const Elf *elf, Elf64_Word type)
{
    for (int i = 0; i < elf->header->e_shnum; i++)
        if (elf->sections[i].sh_type == type)
            return &elf->sections[i];
    fail_internal(elf->cx, "libtcc wrote no section of type %#x", type);
}

static bool is_kept(const Elf *elf, const Elf64_Sym *symbol, const char *prefix)
{
    const char *name = elf->names + symbol->st_name;
    if (symbol->st_shndx == SHN_UNDEF)
        return strcmp(name, WEIGHTS_SYMBOL) != 0;
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && strncmp(name, prefix, strlen(prefix)) == 0;
}

/* numbers holds the new number of each symbol that is kept. */
static void bind_relocations(const Elf *elf, const Elf64_Shdr *section, const Elf64_Word *numbers)
{
    const Elf64_Sym *symbols = contents(elf, elf->symbol_table);
    Elf64_Rela *relocations = contents(elf, section);
    for (size_t i = 0; i < section->sh_size / sizeof *relocations; i++) {
        Elf64_Rela *relocation = &relocations[i];
        size_t number = ELF64_R_SYM(relocation->r_info);
        const Elf64_Sym *symbol = &symbols[number];
        bool is_defined = symbol->st_shndx != SHN_UNDEF;
        if (!is_defined && (number == 0 || numbers[number])) {
            relocation->r_info = ELF64_R_INFO(numbers[number], ELF64_R_TYPE(relocation->r_info));
        } else {
            relocation->r_info = ELF64_R_INFO(0, RELOCATE_RELATIVE);
            relocation->r_addend += (Elf64_Sxword)(is_defined ? symbol->st_value : elf->weights);
        }
    }
}

/* So few symbols are left that one chain serves. */
static void rebuild_hash(const Elf *elf, Elf64_Word count)
{
    Elf64_Shdr *section = section_of_type(elf, SHT_HASH);
    Elf64_Word *words = contents(elf, section);
    *words++ = 1;
    *words++ = count;
    *words++ = count - 1;
    for (Elf64_Word i = 0; i < count; i++)
        *words++ = i ? i - 1 : STN_UNDEF;
    section->sh_size = (size_t)((char *)words - (char *)contents(elf, section));
}

static void move_symbol_table(const Elf *elf, const Elf64_Sym *symbols, size_t count)
{
    Elf64_Shdr *table = elf->symbol_table;
    size_t room = ADDED_SEGMENTS * sizeof(Elf64_Phdr);
    size_t size = count * sizeof *symbols;
    if (contents(elf, table) != &elf->segments[elf->header->e_phnum] || room + size > table->sh_size)
        fail_internal(elf->cx, "libtcc left no room for more program headers");
    memset(contents(elf, table), 0, table->sh_size);
    table->sh_offset += room;
    table->sh_addr += room;
    table->sh_size = size;
    table->sh_info = 1; /* the first symbol that is not local */
    memcpy(contents(elf, table), symbols, size);
    for (Elf64_Dyn *entry = contents(elf, section_of_type(elf, SHT_DYNAMIC)); entry->d_tag; entry++)
        if (entry->d_tag == DT_SYMTAB)
            entry->d_un.d_ptr = table->sh_addr;
}

static void trim_symbols(const Elf *elf, const char *prefix)
{
    const Elf64_Sym *symbols = contents(elf, elf->symbol_table);
    size_t count = elf->symbol_table->sh_size / sizeof *symbols;
    Elf64_Shdr *version_table = section_of_type(elf, SHT_GNU_versym);
    Elf64_Versym *versions = contents(elf, version_table);

    Elf64_Sym *kept = NEW_ARRAY(elf->cx, Elf64_Sym, count);
    Elf64_Word *numbers = NEW_ARRAY(elf->cx, Elf64_Word, count);
    Elf64_Word kept_count = 1;
    for (size_t i = 1; i < count; i++) {
        if (!is_kept(elf, &symbols[i], prefix))
            continue;
        bool is_import = symbols[i].st_shndx == SHN_UNDEF;
        if (is_import && !versions[i])
            fail_internal(elf->cx, "the generated code uses %s, which nothing defines",
                          elf->names + symbols[i].st_name);
        kept[kept_count] = symbols[i];
        versions[kept_count] = is_import ? versions[i] : VER_NDX_GLOBAL;
        numbers[i] = kept_count++;
    }
    version_table->sh_size = kept_count * sizeof *versions;

    for (int i = 0; i < elf->header->e_shnum; i++)
        if (elf->sections[i].sh_type == SHT_RELA)
            bind_relocations(elf, &elf->sections[i], numbers);
    rebuild_hash(elf, kept_count);
    move_symbol_table(elf, kept, kept_count);
}

static Elf64_Addr end_of_memory(const Elf *elf)
{
    Elf64_Addr end = 0;
    for (int i = 0; i < elf->header->e_phnum; i++)
        if (elf->segments[i].p_vaddr + elf->segments[i].p_memsz > end)
            end = elf->segments[i].p_vaddr + elf->segments[i].p_memsz;
    return end;
}

static void add_segments(const Elf *elf, size_t offset, size_t size)
{
    Elf64_Phdr *added = &elf->segments[elf->header->e_phnum];
    added[0] = (Elf64_Phdr){PT_LOAD, PF_R, offset, elf->weights, elf->weights, size, size, PAGE};
    added[1] = (Elf64_Phdr){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
    elf->header->e_phnum += ADDED_SEGMENTS;
}

/* The section headers end the file, so one more fits behind them. The longer table of names follows that. */
static void add_weights_section(const Elf *elf, size_t offset, size_t size)
{
    Elf64_Shdr *names = &elf->sections[elf->header->e_shstrndx];
    Elf64_Shdr *added = &elf->sections[elf->header->e_shnum++];
    *added = (Elf64_Shdr){.sh_name = (Elf64_Word)names->sh_size,
                          .sh_type = SHT_PROGBITS,
                          .sh_flags = SHF_ALLOC,
                          .sh_addr = elf->weights,
                          .sh_offset = offset,
                          .sh_size = size,
                          .sh_addralign = WEIGHTS_ALIGNMENT};
    char *longer = (char *)(added + 1);
    memcpy(mempcpy(longer, contents(elf, names), names->sh_size), weights_section_name,
           sizeof weights_section_name);
    names->sh_offset = (size_t)(longer - elf->bytes);
    names->sh_size += sizeof weights_section_name;
}

/* libtcc ignores errors in writing. */
static void require_whole(Context *cx, Bytes linked)
{
    Elf64_Ehdr header = {0};
    if (linked.size >= sizeof header)
        memcpy(&header, linked.at, sizeof header);
    if (!header.e_shnum || header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) != linked.size)
        fail(cx, "out of memory while linking");
}

static size_t size_before_weights(Bytes linked)
{
    Elf64_Ehdr header;
    Elf64_Shdr names;
    memcpy(&header, linked.at, sizeof header);
    memcpy(&names, linked.at + header.e_shoff + header.e_shstrndx * sizeof names, sizeof names);
    return round_up(linked.size + sizeof names + names.sh_size + sizeof weights_section_name,
                    WEIGHTS_ALIGNMENT);
}

Bytes elf_finish(Context *cx, Bytes linked, const char *model, size_t weights_size)
{
    require_whole(cx, linked);
    linked = elf_keep_function_names(cx, linked);
    /* With no weights, padding keeps the segment from being empty. */
    size_t offset = size_before_weights(linked);
    size_t size = offset + (weights_size ? 0 : WEIGHTS_ALIGNMENT);
    Elf elf = {.cx = cx, .bytes = memcpy(arena_allocate(cx, size, 1), linked.at, linked.size)};
    elf.header = (Elf64_Ehdr *)elf.bytes;
    elf.segments = (Elf64_Phdr *)(elf.bytes + elf.header->e_phoff);
    elf.sections = (Elf64_Shdr *)(elf.bytes + elf.header->e_shoff);
    elf.symbol_table = section_of_type(&elf, SHT_DYNSYM);
    elf.names = contents(&elf, &elf.sections[elf.symbol_table->sh_link]);
    elf.weights = round_up(end_of_memory(&elf), PAGE) + offset % PAGE;

    trim_symbols(&elf, arena_format(cx, "%s_", model));
    add_segments(&elf, offset, size - offset + weights_size);
    add_weights_section(&elf, offset, size - offset + weights_size);
    return (Bytes){elf.bytes, size};
}
