/* Encoding requests to the store. */
#include "messages/store.h"

const char *const job_state_names[JOB_STATE_COUNT] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running",     [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled", [JOB_INTERRUPTED] = "interrupted",
};

/* A field is eight bytes: the number, or the length of the text that follows. */
void fields_write(Buf *out, const Field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t word = fields[i].text.ptr ? (int64_t)fields[i].text.len : fields[i].number;
        buf_add_bytes(out, &word, sizeof word);
        if (fields[i].text.ptr)
            buf_add(out, fields[i].text);
    }
}

bool fields_take(Str *bytes, const char *kinds, Field *fields)
{
    for (size_t i = 0; kinds[i]; i++) {
        int64_t word = 0;
        if (bytes->len < sizeof word)
            return false;
        memcpy(&word, bytes->ptr, sizeof word);
        *bytes = str_skip(*bytes, sizeof word);
        if (kinds[i] == 't' && (uint64_t)word > bytes->len)
            return false;
        fields[i] =
            kinds[i] == 't' ? (Field){.text = str_slice(*bytes, 0, (size_t)word)} : FIELD_NUMBER(word);
        *bytes = str_skip(*bytes, fields[i].text.len);
    }
    return true;
}

bool fields_read(Str bytes, const char *kinds, Field *fields)
{
    return fields_take(&bytes, kinds, fields) && bytes.len == 0;
}
