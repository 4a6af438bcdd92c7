// Vectors are [x, y, z], and quaternions [x, y, z, w].

export const norm = (v: number[]): number => Math.sqrt(v.reduce((sum, part) => sum + part * part, 0));

export const divide = (v: number[], divisor: number): number[] => v.map((part) => part / divisor);

export const normalise = (v: number[]): number[] => divide(v, norm(v));

export const inverse = ([x, y, z, w]: number[]): number[] => [-x, -y, -z, w];

export function cross([ax, ay, az]: number[], [bx, by, bz]: number[]): number[] {
  return [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx];
}

export function multiply([ax, ay, az, aw]: number[], [bx, by, bz, bw]: number[]): number[] {
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}

export const rotate = (v: number[], q: number[]): number[] => multiply(multiply(q, [...v, 0]), inverse(q)).slice(0, 3);
