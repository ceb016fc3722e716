void show(void);
int half(void) { return 21; }
int main(void) { show(); }
