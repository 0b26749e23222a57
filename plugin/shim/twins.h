#pragma once

#include "host.h"

// Of the versions among `Added` that are alike, keeps the first and makes all calls go to it.
void shareTwins(llvm::ArrayRef<llvm::Function *> Added, llvm::FunctionAnalysisManager &Analyses);
