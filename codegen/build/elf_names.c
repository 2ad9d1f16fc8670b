/* libtcc lists every label, file and stub, which would be a fifth of a small model. The sections that are not
 * loaded come last in the file, so they can be rewritten without moving anything else. */
#include "codegen/build/elf_names.h"

#include "ir/support/writer.h"

#include <elf.h>
#include <string.h>

/* A function smaller than this only passes its arguments on. */
enum { LEAST_NAMED_SIZE = 64 };

static bool is_worth_a_name(const Elf64_Sym *symbol, const char *name)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
           symbol->st_size >= LEAST_NAMED_SIZE && !strchr(name, '@') && !strstr(name, ".localalias");
}

/* Fills in the new contents of the table and of its names. */
static void filter_symbols(Context *cx, Elf64_Shdr *table, Bytes *symbols, Bytes *names)
{
    Writer kept = {.cx = cx}, kept_names = {.cx = cx};
    Elf64_Word locals = 0;
    for (size_t offset = 0; offset < symbols->size; offset += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols->at + offset, sizeof symbol);
        const char *name = names->at + symbol.st_name;
        if (offset && !is_worth_a_name(&symbol, name))
            continue;
        symbol.st_name = (Elf64_Word)kept_names.length;
        locals += ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
        writer_bytes(&kept, (const char *)&symbol, sizeof symbol);
        writer_bytes(&kept_names, name, strlen(name) + 1);
    }
    table->sh_info = locals;
    *symbols = (Bytes){writer_text(&kept), kept.length};
    *names = (Bytes){writer_text(&kept_names), kept_names.length};
}

static size_t append_aligned(Writer *file, const void *bytes, size_t size)
{
    static const char zeros[sizeof(Elf64_Addr)];
    writer_bytes(file, zeros, -file->length % sizeof zeros);
    writer_bytes(file, bytes, size);
    return file->length - size;
}

Bytes elf_keep_function_names(Context *cx, Bytes linked)
{
    Elf64_Ehdr header;
    memcpy(&header, linked.at, sizeof header);
    size_t headers_size = header.e_shnum * sizeof(Elf64_Shdr);
    Elf64_Shdr *sections =
        memcpy(NEW_ARRAY(cx, Elf64_Shdr, header.e_shnum), linked.at + header.e_shoff, headers_size);
    Bytes *contents = NEW_ARRAY(cx, Bytes, header.e_shnum);
    size_t loaded_end = 0;
    for (int i = 1; i < header.e_shnum; i++) {
        size_t size = sections[i].sh_type == SHT_NOBITS ? 0 : sections[i].sh_size;
        contents[i] = (Bytes){linked.at + sections[i].sh_offset, size};
        if (sections[i].sh_flags & SHF_ALLOC && sections[i].sh_offset + size > loaded_end)
            loaded_end = sections[i].sh_offset + size;
    }
    for (int i = 1; i < header.e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB)
            filter_symbols(cx, &sections[i], &contents[i], &contents[sections[i].sh_link]);

    Writer file = {.cx = cx};
    writer_bytes(&file, linked.at, loaded_end);
    for (int i = 1; i < header.e_shnum; i++) {
        if (sections[i].sh_flags & SHF_ALLOC)
            continue;
        sections[i].sh_offset = append_aligned(&file, contents[i].at, contents[i].size);
        sections[i].sh_size = contents[i].size;
    }
    header.e_shoff = append_aligned(&file, sections, headers_size);
    return (Bytes){memcpy((char *)writer_text(&file), &header, sizeof header), file.length};
}
