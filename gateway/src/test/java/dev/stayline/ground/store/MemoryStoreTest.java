package dev.stayline.ground.store;

class MemoryStoreTest extends StoreContract {
  private final Store store = new MemoryStore();

  @Override
  protected Store store() {
    return store;
  }
}
