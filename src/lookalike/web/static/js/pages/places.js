export const places = { name: "places", label: "Places", symbol: "pin", show() {} };
