/* Google's Application Default Credentials: a service account's key, a user's refresh token, or the
 * metadata server. Threads share them. No fault ever holds a key or a token. */
#pragma once

#include "runtime/connectors/net/latch.h"

/* The value of an Authorization header. */
typedef struct lr_bearer {
    char text[4096];
} lr_bearer;

typedef struct lr_credentials lr_credentials;

/* Finds and reads them, but asks for no token yet. */
lr_status lr_credentials_new(lr_credentials **out, lr_fault *fault);
void lr_credentials_free(lr_credentials *credentials);

/* The project to charge, or NULL. */
const char *lr_credentials_quota_project(const lr_credentials *credentials);

/* A token with time left in it. LR_AGAIN: the token service failed, but may recover. */
lr_status lr_credentials_bearer(lr_credentials *credentials, const lr_latch *cancel, lr_bearer *out,
                                lr_fault *fault);

/* Tells what a service made of a token. Gives false once new ones are no use either. */
bool lr_credentials_report(lr_credentials *credentials, const lr_bearer *bearer, bool was_accepted);
