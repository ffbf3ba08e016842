// Changes one variable three times, and reads it in between.
int balance = 100;

static void pay(int amount) {
  balance -= amount;
}

static int audit(void) {
  return balance;
}

int main(void) {
  pay(30);
  pay(0);
  pay(45);
  return audit();
}
