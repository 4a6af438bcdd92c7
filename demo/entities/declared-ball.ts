import { field } from 'posewire/schema';
import { defineEntity } from 'posewire/state';

export const BallEntity = defineEntity('ball', {
  x: field.integer(0, 800),
  y: field.integer(0, 480),
  vx: field.integer(-7, 7),
  vy: field.integer(-7, 7),
  red: field.integer(0, 255),
  green: field.integer(0, 255),
  blue: field.integer(0, 255),
});
