# Firmware for emulate-avx512: copies the disk into memory and enters Linux at
# its PVH entry point. A BIOS, a boot loader and the kernel's decompressor would
# each cost seconds under emulation.
#
# The script defines ENTRY, LOAD, CHUNKS (of 128 KiB), INITRD, INITRD_SIZE and
# MEMORY, and supplies the file "cmdline".

        .set ROM, 0xf0000
        .text
base:
        .code16
start:  cli
        cld
        lgdtl %cs:gdtr - base
        mov %cr0, %eax
        and $0x9fffffff, %eax           # caches on
        or $1, %eax                     # protected mode
        mov %eax, %cr0
        ljmpl $8, $ROM + flat - base

        .code32
flat:   mov $16, %eax
        mov %eax, %ds
        mov %eax, %es
        mov %eax, %ss
        mov $0x3f6, %dx                 # the disk is polled: no interrupts
        mov $2, %al
        out %al, %dx
        mov $LOAD, %edi
        xor %ebx, %ebx

chunk:  mov %ebx, %eax                  # ports 1f2..1f6: count (0 is 256), LBA
        shl $16, %eax
        mov $0x1f2, %dx
        .rept 4
        out %al, %dx
        shr $8, %eax
        inc %edx
        .endr
        mov $0xe0, %al
        out %al, %dx
        inc %edx
        mov $0x20, %al                  # READ SECTORS
        out %al, %dx
        mov $256, %esi
sector: mov $0x1f7, %dx
1:      in %dx, %al
        and $0x88, %al
        cmp $0x08, %al                  # not busy, data ready
        jne 1b
        mov $0x1f0, %dx
        mov $128, %ecx
        rep insl
        dec %esi
        jnz sector
        inc %ebx
        cmp $CHUNKS, %ebx
        jb chunk

        mov $ROM + start_info - base, %ebx
        mov $ENTRY, %eax
        jmp *%eax

        .balign 8
gdt:    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdtr:   .word 23
        .long ROM + gdt - base

        .balign 8
start_info:                             # struct hvm_start_info
        .long 0x336ec578, 1, 0, 1       # magic, version, flags, module count
        .quad ROM + module - base, ROM + cmdline - base, 0, ROM + memmap - base
        .long 2, 0                      # memory map entries
module: .quad INITRD, INITRD_SIZE, 0, 0
memmap: .quad 0, 0x9f000, 1             # address, size, type (RAM)
        .quad 0x100000, MEMORY - 0x100000, 1
cmdline:
        .incbin "cmdline"
        .byte 0

        .org 0xfff0                     # reset vector
        .code16
        ljmp $ROM >> 4, $start - base
        .org 0x10000
