/* Makes the module from the other files' functions and the header's constants. */
#include "native.h"

/* clang-format off */
#define CONSTANT(name) {#name, CUFLAC_##name}
/* clang-format on */

static const struct {
    const char *name;
    long value;
} constants[] = {
    CONSTANT(ERROR_DEVICE),
    CONSTANT(ERROR_MEMORY),
    CONSTANT(ERROR_NO_ROOM),
    CONSTANT(BACKEND_AUTO),
    CONSTANT(BACKEND_CUDA),
    CONSTANT(BACKEND_CPU),
    CONSTANT(CHANNELS),
    CONSTANT(BITS_PER_SAMPLE),
    CONSTANT(SAMPLE_RATE),
    CONSTANT(TOTAL_SAMPLES),
    CONSTANT(LEVEL),
    CONSTANT(LAX),
    CONSTANT(VERIFY),
    CONSTANT(MD5),
    CONSTANT(PADDING),
    CONSTANT(SEEK_TABLE),
    CONSTANT(VERIFIER),
    CONSTANT(VERIFIER_LIBFLAC),
    CONSTANT(VERIFIER_FAST),
    CONSTANT(S8),
    CONSTANT(S16),
    CONSTANT(S32),
    CONSTANT(LEFT_JUSTIFIED),
    CONSTANT(F32),
    CONSTANT(F64),
};

static int fill_module(PyObject *module)
{
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return -1;
    if (PyModule_AddFunctions(module, handle_functions) < 0 ||
        PyModule_AddFunctions(module, stream_functions) < 0 ||
        PyModule_AddFunctions(module, clip_functions) < 0 ||
        PyModule_AddFunctions(module, gpu_functions) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "VERSION", cuflac_version());
}

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, fill_module},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cuflac._native", .m_slots = slots};

PyMODINIT_FUNC PyInit__native(void) /* NOLINT(readability-identifier-naming) */
{
    return PyModuleDef_Init(&definition);
}
