/* The text form of some types depends on the session. Ours must not. */
#pragma once

/* Call when the decoding of a transaction begins. */
void display_forget_settings(void);

/* Fixes those settings. The server undoes that when it has decoded the transaction. */
void display_pin_settings(void);

/* Digits after the point in the database's currency. A money value does not say. */
int display_money_scale(void);
