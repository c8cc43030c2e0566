export { looksPersonal } from "../../personal/detect.ts";
