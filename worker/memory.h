/* The heap that each worker inherits. */
#pragma once

/* Call it in the zygote, after its last allocation. It only affects speed. */
void memory_prepare_for_forks(void);
