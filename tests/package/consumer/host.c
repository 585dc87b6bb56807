/* A program that knows nothing of Tepui, and uses a shared library that holds it. */
void use_tepui_from_threads(void);

int main(void) {
  use_tepui_from_threads();
  return 0;
}
