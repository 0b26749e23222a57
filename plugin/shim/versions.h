// Functions that are compiled for another processor than the one that they come from.
#pragma once

#include "host.h"

// A declaration with all of `Origin`'s environment, and `Features` besides.
llvm::Function *declareVersion(llvm::Function &Origin, llvm::FunctionType *Type, llvm::StringRef Name,
                               llvm::StringRef Features, llvm::StringRef Processor);
