/* Stands in for Graphviz: its picture is its argument and its input. */
#include <stdio.h>

int main(int count, char** arguments) {
  printf("<svg>%s", count == 2 ? arguments[1] : "");
  for (int letter = getchar(); letter != EOF; letter = getchar()) putchar(letter);
  printf("</svg>");
  return 0;
}
