#include "common/expr/signature.h"

static size_t declared_count(const Signature *signature) {
    size_t count = 0;
    while (count < SIGNATURE_ARGS && signature->args[count] != ARG_NONE)
        count++;
    return count;
}

bool signature_takes(const Signature *signature, size_t arg_count) {
    size_t declared = declared_count(signature);
    if (arg_count <= declared)
        return arg_count + signature->optional >= declared;
    return signature->repeated && (arg_count - declared) % signature->repeated == 0;
}

ArgKind signature_arg(const Signature *signature, size_t index) {
    size_t declared = declared_count(signature);
    if (index >= declared && signature->repeated)
        index = declared - signature->repeated + (index - declared) % signature->repeated;
    return index < declared ? signature->args[index] : ARG_NONE;
}
