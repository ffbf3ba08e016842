int follow(int number) {
  return number % 2 ? 3 * number + 1 : number / 2;
}
