package dev.stayline.ground.sandbox;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** Writes a seccomp filter, in classic BPF. It always refuses the kernel's store of keys. */
final class SyscallFilter {
  private static final int LOAD = 0x20;
  private static final int AND = 0x54;
  private static final int IF_EQUAL = 0x15;
  private static final int IF_AT_LEAST = 0x35;
  private static final int RETURN = 0x06;

  // Offsets in struct seccomp_data.
  private static final int NUMBER = 0;
  private static final int ARCHITECTURE = 4;
  private static final int ARGUMENTS = 16;

  private static final int ALLOW = 0x7fff0000;
  private static final int ACCESS_DENIED = 0x00050000 | 13;
  private static final int NO_SUCH_CALL = 0x00050000 | 38;

  private static final int X32_CALLS = 0x40000000;
  private static final int O_ACCMODE = 3;
  private static final int O_TRUNC = 0x200;
  private static final int AF_UNIX = 1;
  private static final int SOCK_DGRAM = 2;
  private static final int SOCK_RAW = 3;

  private final SystemCalls calls;
  private final ByteBuffer program = ByteBuffer.allocate(1024).order(ByteOrder.nativeOrder());

  SyscallFilter(SystemCalls calls) {
    this.calls = calls;
    // The calls of 32-bit programs have other numbers, which would get past every check.
    add(LOAD, 0, 0, ARCHITECTURE);
    add(IF_EQUAL, 1, 0, calls.architecture());
    add(RETURN, 0, 0, NO_SUCH_CALL);
    add(LOAD, 0, 0, NUMBER);
    add(IF_AT_LEAST, 0, 1, X32_CALLS);
    add(RETURN, 0, 0, NO_SUCH_CALL);
    calls.keyring().forEach(call -> refuse(call, NO_SUCH_CALL));
  }

  /**
   * Connected pairs stay, which programs use as pipes. A pair for datagrams could send anywhere.
   */
  void refuseUnixSockets() {
    refuseIf(calls.socket(), 0, -1, AF_UNIX);
    refuseIf(calls.socketpair(), 1, 0xf, SOCK_DGRAM);
    refuseIf(calls.socketpair(), 1, 0xf, SOCK_RAW);
    refuse(SystemCalls.IO_URING_SETUP, NO_SUCH_CALL);
  }

  /** A file can be emptied by its name, and by opening it for reading with {@code O_TRUNC}. */
  void refuseTruncateWithoutWriting() {
    refuse(calls.truncate(), ACCESS_DENIED);
    calls
        .flagsOfOpen()
        .forEach((call, flags) -> refuseIf(call, flags, O_TRUNC | O_ACCMODE, O_TRUNC));
    calls.flagsOfOpen().forEach((call, flags) -> refuseIf(call, flags, O_ACCMODE, O_ACCMODE));
    refuse(SystemCalls.OPENAT2, NO_SUCH_CALL);
  }

  private void refuse(int call, int answer) {
    add(LOAD, 0, 0, NUMBER);
    add(IF_EQUAL, 0, 1, call);
    add(RETURN, 0, 0, answer);
  }

  private void refuseIf(int call, int argument, int mask, int value) {
    add(LOAD, 0, 0, NUMBER);
    add(IF_EQUAL, 0, 4, call);
    add(LOAD, 0, 0, ARGUMENTS + 8 * argument);
    add(AND, 0, 0, mask);
    add(IF_EQUAL, 0, 1, value);
    add(RETURN, 0, 0, ACCESS_DENIED);
  }

  private void add(int code, int skipIfTrue, int skipIfFalse, int operand) {
    program.putShort((short) code).put((byte) skipIfTrue).put((byte) skipIfFalse).putInt(operand);
  }

  /** Allows all else, and returns the program in hexadecimal. */
  String finish() {
    add(RETURN, 0, 0, ALLOW);
    return HexFormat.of().formatHex(program.array(), 0, program.position());
  }
}
