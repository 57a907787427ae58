/* Holds the module with libFLAC's decoder. */
__asm__(".section .rodata\n"
        ".balign 16\n"
        ".globl cf_libflac_image\n"
        "cf_libflac_image: .incbin \"cuda/libflac.fatbin\"\n"
        ".text");
