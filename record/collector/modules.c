// Looks into the files that the process has loaded, through their program headers.
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector.h"

static bool has_segment_at(const struct dl_phdr_info *info, ElfW(Word) type, uintptr_t address) {
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == type &&
            address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            return true;
        }
    }
    return false;
}

static int locate_in(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct module_address *found = data;
    if (!has_segment_at(info, PT_LOAD, found->offset)) {
        return 0;
    }
    found->path = *info->dlpi_name ? info->dlpi_name : collector.link.program;
    found->offset -= info->dlpi_addr;
    return 1;
}

struct module_address modules_locate(const void *address) {
    struct module_address found = {.offset = (uintptr_t)address};
    dl_iterate_phdr(locate_in, &found);
    return found;
}

static int is_named(struct dl_phdr_info *info, size_t size, void *part) {
    (void)size;
    return strstr(info->dlpi_name, part) != NULL;
}

bool modules_include(const char *part_of_name) {
    return dl_iterate_phdr(is_named, (void *)part_of_name);
}

struct redirection {
    const char *symbol;
    void (*replacement)(int);
};

// glibc has already added the load address to the entries that are addresses.
static uintptr_t dynamic_entry(const struct dl_phdr_info *info, ElfW(Sxword) tag) {
    for (int i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type != PT_DYNAMIC) {
            continue;
        }
        const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == tag) {
                return entry->d_un.d_val;
            }
        }
    }
    return 0;
}

static void overwrite(const struct dl_phdr_info *info, uintptr_t slot, void (*replacement)(int)) {
    uintptr_t page_size = sysconf(_SC_PAGESIZE);
    uintptr_t page = slot & ~(page_size - 1);
    // The loader protects only the pages that the read-only segment covers to their end.
    bool is_protected = has_segment_at(info, PT_GNU_RELRO, page + page_size - 1);
    if (mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) == 0) {
        __atomic_store_n((void (**)(int))slot, replacement, __ATOMIC_RELEASE);
        mprotect((void *)page, page_size, is_protected ? PROT_READ : PROT_READ | PROT_WRITE);
    }
}

static void redirect_table(const struct dl_phdr_info *info, const struct redirection *redirection,
                           uintptr_t table, size_t table_size) {
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_entry(info, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(info, DT_STRTAB);
    if (!has_segment_at(info, PT_LOAD, table) ||
        !has_segment_at(info, PT_LOAD, (uintptr_t)symbols) ||
        !has_segment_at(info, PT_LOAD, (uintptr_t)names)) {
        return;
    }
    const ElfW(Rela) *relocations = (const ElfW(Rela) *)table;
    for (size_t i = 0; i < table_size / sizeof *relocations; i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        if (symbol && strcmp(names + symbols[symbol].st_name, redirection->symbol) == 0) {
            overwrite(info, info->dlpi_addr + relocations[i].r_offset, redirection->replacement);
        }
    }
}

static int redirect_in(struct dl_phdr_info *info, size_t size, void *redirection) {
    (void)size;
    if (!*info->dlpi_name || strstr(info->dlpi_name, "/libpython")) {
        redirect_table(info, redirection, dynamic_entry(info, DT_JMPREL),
                       dynamic_entry(info, DT_PLTRELSZ));
        redirect_table(info, redirection, dynamic_entry(info, DT_RELA),
                       dynamic_entry(info, DT_RELASZ));
    }
    return 0;
}

void modules_redirect(const char *symbol, void (*replacement)(int)) {
    dl_iterate_phdr(redirect_in, &(struct redirection){symbol, replacement});
}
