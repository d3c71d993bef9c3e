"""The Linux system calls that the filters name, each as name:x86-64 number:aarch64 number."""

import ctypes
import os
import sys

_MACHINE = os.uname().machine if sys.maxsize > 2**32 else ""
ARCHITECTURE = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}.get(_MACHINE)
NUMBERS: dict[str, int] = {}  # -1 for a call that this architecture lacks
NEWEST = 451  # later calls are "not implemented", since some are new ways to do what is refused
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes) -> int:
    """Call a function of libc. Raises OSError."""
    values = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = getattr(_libc, function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _group(table: str) -> list[str]:
    """Add the calls to NUMBERS, and return their names."""
    rows = [row.split(":") for row in table.split()]
    NUMBERS.update({name: int((arm if _MACHINE == "aarch64" else x86) or -1) for name, x86, arm in rows})
    return [name for name, _, _ in rows]


# Files (Landlock decides which), memory, signals and threads, time, waiting, facts about oneself.
HARMLESS = _group("""
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 lseek:8:62 close:3:57
    close_range:436:436 dup:32:23 dup2:33: dup3:292:24 pipe:22: pipe2:293:59 stat:4: fstat:5:80 lstat:6:
    newfstatat:262:79 statx:332:291 access:21: faccessat:269:48 faccessat2:439:439 readlink:89:
    readlinkat:267:78 getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50 mkdir:83: mkdirat:258:34
    rmdir:84: unlink:87: unlinkat:263:35 rename:82: renameat:264:38 renameat2:316:276 ftruncate:77:46
    fsync:74:82 fdatasync:75:83 sendfile:40:71 umask:95:166
    brk:12:214 mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227
    rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 sigaltstack:131:132
    restart_syscall:219:128 futex:202:98 set_robust_list:273:99 rseq:334:293 sched_yield:24:124 exit:60:93
    exit_group:231:94
    clock_gettime:228:113 clock_getres:229:114 clock_nanosleep:230:115 nanosleep:35:101
    gettimeofday:96:169 time:201: times:100:153 alarm:37: setitimer:38:103 getitimer:36:102 pause:34:
    poll:7: ppoll:271:73 select:23: pselect6:270:72 epoll_create1:291:20 epoll_ctl:233:21 epoll_wait:232:
    epoll_pwait:281:22 eventfd2:290:19 sendto:44:206 recvfrom:45:207 getsockname:51:204 shutdown:48:210
    getpid:39:172 getppid:110:173 gettid:186:178 getuid:102:174 geteuid:107:175 getgid:104:176
    getegid:108:177 getrlimit:97:163 getrusage:98:165 sched_getaffinity:204:123 uname:63:160
    sysinfo:99:179 getrandom:318:278
""")
# Landlock does not cover these, on a file's mode, times, owner and attributes.
METADATA = _group("""
    chmod:90: fchmod:91:52 fchmodat:268:53 utimensat:280:88 listxattr:194:11 llistxattr:195:12
    flistxattr:196:13
""")
OWNERS = _group("chown:92: fchown:93:55 lchown:94: fchownat:260:54")
ATTRIBUTES = _group("""
    setxattr:188:5 lsetxattr:189:6 fsetxattr:190:7 removexattr:197:14 lremovexattr:198:15
    fremovexattr:199:16 utime:132: utimes:235: futimesat:261:
""")
# Neither Landlock nor a namespace covers these.
KERNEL_WIDE = _group("""
    add_key:248:217 request_key:249:218 keyctl:250:219 bpf:321:280 perf_event_open:298:241
    io_uring_setup:425:425 userfaultfd:323:282 syslog:103:116
""")
# Without namespaces, these reach the user's other processes.
BETWEEN_PROCESSES = _group("""
    ptrace:101:117 shmget:29:194 shmat:30:196 shmctl:31:195 semget:64:190 semop:65:193
    semtimedop:220:192 semctl:66:191 msgget:68:186 msgsnd:69:189 msgrcv:70:188 msgctl:71:187 mq_open:240:180
    mq_unlink:241:181 tkill:200:130 rt_sigqueueinfo:129:138 rt_tgsigqueueinfo:297:240
    pidfd_send_signal:424:424
""")
# These have rules of their own.
_group("""
    socket:41:198 socketpair:53:199 fork:57: vfork:58: execve:59:221 execveat:322:281 open:2: openat:257:56
    clone:56:220 kill:62:129 tgkill:234:131 prlimit64:302:261 ioctl:16:29 fcntl:72:25 seccomp:317:277
""")
