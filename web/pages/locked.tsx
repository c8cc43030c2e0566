import type { VNode } from "preact";
import { Empty } from "../parts/layout.tsx";

export const LockedPage = (): VNode => (
  <div role="alert">
    <Empty title="Open the address that Weir printed">
      This page needs the token in that address. Look for the line that starts with <code>Dashboard</code> in the
      terminal where <code>weir</code> is running. The token changes each time it starts, unless you set{" "}
      <code>WEIR_TOKEN</code>.
    </Empty>
  </div>
);
