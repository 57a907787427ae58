/* Which sanitizer a test is built with. */
#ifndef CUFLAC_TESTS_SANITIZERS_H
#define CUFLAC_TESTS_SANITIZERS_H

#ifdef __has_feature
#define UNDER_THREAD_SANITIZER __has_feature(thread_sanitizer)
#define UNDER_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#elif defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER 1
#define UNDER_ADDRESS_SANITIZER 0
#elif defined(__SANITIZE_ADDRESS__)
#define UNDER_THREAD_SANITIZER 0
#define UNDER_ADDRESS_SANITIZER 1
#else
#define UNDER_THREAD_SANITIZER 0
#define UNDER_ADDRESS_SANITIZER 0
#endif

#endif
