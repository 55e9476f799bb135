import type { Plugin } from "vite";
import { VitePWA } from "vite-plugin-pwa";

/** The site's manifest and service worker. The library has neither. */
export function pwa(): Plugin[] {
  return VitePWA({
    strategies: "injectManifest",
    srcDir: "src/site",
    filename: "sw.ts",
    injectRegister: false,
    includeManifestIcons: false,
    injectManifest: {
      rollupFormat: "iife",
      globPatterns: ["**/*.{html,js,css,json,wasm,pfb,svg,png}"],
      // The worker must learn the names of wllama and the readers, though it does not precache them.
      maximumFileSizeToCacheInBytes: 2 ** 24,
    },
    manifest: {
      name: "Tabloom",
      short_name: "Tabloom",
      theme_color: "#0f766e",
      icons: [
        { src: "icon-192.png", sizes: "192x192", type: "image/png" },
        { src: "icon-512.png", sizes: "512x512", type: "image/png" },
        { src: "icon-maskable.png", sizes: "512x512", type: "image/png", purpose: "maskable" },
      ],
    },
  });
}
