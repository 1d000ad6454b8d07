package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;

class NativeLibrariesIT {
  @Test
  void theJarHasEveryNativeLibraryForLinuxAndMacOsOnBothArchitectures() throws IOException {
    try (var jar = new JarFile(Installation.JAR.toFile())) {
      assertThat(jar.stream().map(JarEntry::getName))
          .contains(
              "META-INF/native/libnetty_transport_native_epoll_x86_64.so",
              "META-INF/native/libnetty_transport_native_epoll_aarch_64.so",
              "META-INF/native/libnetty_transport_native_kqueue_x86_64.jnilib",
              "META-INF/native/libnetty_transport_native_kqueue_aarch_64.jnilib",
              "META-INF/native/libnetty_quiche42_linux_x86_64.so",
              "META-INF/native/libnetty_quiche42_linux_aarch_64.so",
              "META-INF/native/libnetty_quiche42_osx_x86_64.jnilib",
              "META-INF/native/libnetty_quiche42_osx_aarch_64.jnilib",
              "org/sqlite/native/Linux/x86_64/libsqlitejdbc.so",
              "org/sqlite/native/Linux/aarch64/libsqlitejdbc.so",
              "org/sqlite/native/Mac/x86_64/libsqlitejdbc.dylib",
              "org/sqlite/native/Mac/aarch64/libsqlitejdbc.dylib",
              "linux/amd64/libzstd-jni-1.5.7-28.so",
              "linux/aarch64/libzstd-jni-1.5.7-28.so",
              "darwin/x86_64/libzstd-jni-1.5.7-28.dylib",
              "darwin/aarch64/libzstd-jni-1.5.7-28.dylib",
              "org/jline/nativ/Linux/x86_64/libjlinenative.so",
              "org/jline/nativ/Linux/arm64/libjlinenative.so",
              "org/jline/nativ/Mac/x86_64/libjlinenative.jnilib",
              "org/jline/nativ/Mac/arm64/libjlinenative.jnilib");
    }
  }

  @Test
  void theJarHasOnlyThoseOfZstdsClassesThatNeedNoLinkingAtTheFirstRead() throws IOException {
    try (var jar = new JarFile(Installation.JAR.toFile())) {
      assertThat(jar.stream().map(JarEntry::getName))
          .filteredOn(name -> name.endsWith("/ZstdDecompressCtx.class"))
          .containsExactly("com/github/luben/zstd/ZstdDecompressCtx.class");
    }
  }
}
