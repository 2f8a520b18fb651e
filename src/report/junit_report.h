/* One result as a suite of test cases. One fails just if the run itself exited with 1 or 3. */
#pragma once

#include "report/formats/junit.h"
#include "result/saved_result.h"

void junit_report(JunitDocument *document, const SavedResult *saved);
