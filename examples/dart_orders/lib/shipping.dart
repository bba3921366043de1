/// Five cents a kilogram, and never less than the minimum fee.
int shippingCents(int kilograms) => max(kilograms * 5, 300);
