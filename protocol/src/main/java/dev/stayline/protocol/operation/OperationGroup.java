package dev.stayline.protocol.operation;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Field;
import java.util.List;
import java.util.stream.Stream;

/**
 * A class whose constants declare a gateway's operations, and name the notifications that go with
 * them.
 */
public interface OperationGroup {
  /** How {@code gateway.capabilities} lists a group. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.TYPE)
  @interface Listed {
    String as();

    /** Whether a client that does not know it should give up. */
    boolean critical() default false;
  }

  /** Returns the first words of all their operations and notifications, in order. */
  static List<String> subjectsOf(List<? extends Class<?>> groups) {
    return groups.stream()
        .flatMap(OperationGroup::constantsOf)
        .map(String::valueOf)
        .filter(name -> name.matches("[a-z]+\\.[a-z.]+"))
        .map(name -> name.substring(0, name.indexOf('.')))
        .distinct()
        .sorted()
        .toList();
  }

  static Stream<Object> constantsOf(Class<?> group) {
    return Stream.of(group.getFields()).map(OperationGroup::valueOf);
  }

  private static Object valueOf(Field constant) {
    try {
      return constant.get(null);
    } catch (IllegalAccessException e) {
      throw new LinkageError("The constant is public", e);
    }
  }
}
