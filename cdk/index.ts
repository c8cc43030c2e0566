export type { ChannelSettings } from "../shared/alerts/channels/settings.ts";
export type { CleanLocation, DashboardProps, DashboardUser, ReadGuard, WatchedLocation, WeirProps } from "./props.ts";
export { Weir, type WeirRoles } from "./weir.ts";
