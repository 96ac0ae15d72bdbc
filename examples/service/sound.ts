// A support service that refunds orders. It is faulty.ts, repaired.
import express from "express";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.SUPPORT_DB ?? "postgres://db.example/support" });
const running = new Map<string, AbortController>();

async function refund(order: string): Promise<void> {
  const controller = new AbortController();
  running.set(order, controller);
  try {
    const response = await fetch("https://pay.example/refunds", {
      method: "POST",
      headers: { "Idempotency-Key": `refund-${order}` },
      body: JSON.stringify({ order }),
      signal: controller.signal,
    });
    await response.body?.cancel();
    if (response.ok) await pool.query("update refunds set state = 'refunded' where order_id = $1", [order]);
  } catch {
    // The row stays as it is, for recovery.
  }
}

const app = express();

app.post("/orders/:order/refund", async ({ params: { order } }, response) => {
  const { rowCount } = await pool.query("insert into refunds values ($1, 'sent') on conflict do nothing", [order]);
  if (rowCount) await refund(order);
  response.end();
});

app.post("/orders/:order/cancel", async ({ params: { order } }, response) => {
  // Only a refund that was never sent is cancelled. Any other is only not sent again.
  await pool.query("insert into refunds values ($1, 'cancelled') on conflict (order_id) do update set stopped = true", [
    order,
  ]);
  running.get(order)?.abort();
  response.end();
});

app.post("/webhooks/:event/:order", async ({ params: { event, order } }, response) => {
  await pool.query("insert into credit_notes values ($1, $2) on conflict (event) do nothing", [event, order]);
  response.end();
});

const { rows } = await pool.query("select order_id::text from refunds where state = 'sent' and not stopped");
for (const { order_id } of rows) await refund(order_id);
export const server = app.listen(process.env.SUPPORT_PORT ?? 3000);
